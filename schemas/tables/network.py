"""The network of similar spectra, and the tests of its robustness."""

from sedcat.schemas.table import OBJECT, Column, Table, View

DEGREE = Column("degree", "INTEGER", "Number of links")
N_NODES = Column("n_nodes", "INTEGER", "Number of nodes")
TEST = Column("test", "VARCHAR", "What was changed: `scatter` in log10 R, or the `threshold`")
AMOUNT = Column("amount_dex", "DOUBLE", "Width of the scatter, or shift of the threshold", "dex")

NODES = Table(
    "nodes",
    "One row for each object whose spectrum passes the quality cuts.",
    (
        OBJECT,
        DEGREE,
        Column("n_compared", "INTEGER", "Number of objects that it was compared with"),
        Column(
            "few_compared",
            "BOOLEAN",
            "`n_compared` is under half of the other nodes, or of `max_neighbors`",
        ),
        Column("betweenness", "DOUBLE", "Shortest paths through it, counting each pair once"),
        Column("betweenness_error", "DOUBLE", "Standard error from sampling sources; 0 if exact"),
        Column("betweenness_rank", "INTEGER", "1 for the highest betweenness; ties share a rank"),
        Column("archetype", "BOOLEAN", "It is among the few with the highest `robust_betweenness`"),
        Column("mean_neighbor_degree", "DOUBLE", "Mean degree of its neighbours; NULL if none"),
        Column("clustering", "DOUBLE", "Linked share of its neighbours' pairs; NULL if degree < 2"),
        Column("component", "INTEGER", "Connected component, from 1 in order of falling size"),
        Column("community", "INTEGER", "Leiden community, from 1 in order of falling size"),
        Column("x", "DOUBLE", "Horizontal position in the force-directed layout"),
        Column("y", "DOUBLE", "Vertical position in the force-directed layout"),
        Column(
            "robust_betweenness", "DOUBLE", "Betweenness without the links that depend on noise"
        ),
    ),
    labels=(),
)

NETWORK = Table(
    "network",
    "One row that describes the whole network.",
    (
        Column("threshold", "DOUBLE", "Pairs with log10 R below this are linked", "dex"),
        N_NODES,
        Column("n_edges", "BIGINT", "Number of links"),
        Column("n_compared", "BIGINT", "Number of pairs that were compared"),
        Column("link_fraction", "DOUBLE", "Share of the compared pairs that are linked"),
        Column("mean_degree", "DOUBLE", "Mean number of links of a node"),
        Column("mean_path_length", "DOUBLE", "Mean shortest path, in links, over connected pairs"),
        Column("mean_path_length_error", "DOUBLE", "Standard error from sampling; 0 if exact"),
        Column("sampled", "BOOLEAN", "Betweenness and path length come from sampled sources"),
        Column("n_sources", "INTEGER", "Number of nodes from which shortest paths were traced"),
        Column("assortativity", "DOUBLE", "Correlation of the degrees at the two ends of a link"),
        Column("mean_clustering", "DOUBLE", "Mean clustering of the nodes with two links or more"),
        Column("transitivity", "DOUBLE", "Share of the two-link paths that close into triangles"),
        Column("degree_dispersion", "DOUBLE", "Variance over mean of the degrees; 1 for Poisson"),
        Column("n_components", "INTEGER", "Number of connected components, with isolated nodes"),
        Column("n_isolated", "INTEGER", "Number of nodes with no link"),
        Column("n_communities", "INTEGER", "Number of communities with more than one member"),
        Column("modularity", "DOUBLE", "Modularity of the communities, at the set resolution"),
        Column("max_neighbors", "INTEGER", "k, in a k-nearest-neighbour graph; NULL for all pairs"),
    ),
    labels=(),
)

DEGREE_DISTRIBUTION = View(
    "degree_distribution",
    "How many nodes have each degree, and how many would in a random graph.",
    (
        DEGREE,
        N_NODES,
        Column("n_poisson", "DOUBLE", "Number expected from a Poisson law of the same mean"),
    ),
)

NEIGHBOR_DEGREES = View(
    "neighbor_degrees",
    "The k_NN curve. It rises with degree in an assortative network.",
    (
        DEGREE,
        N_NODES,
        Column("k_nn", "DOUBLE", "Mean degree of the neighbours of nodes with this degree"),
        Column("k_nn_error", "DOUBLE", "Standard error of that mean; NULL for a single node"),
    ),
)

ROBUSTNESS = Table(
    "robustness",
    "How much of the network survives each test, as means over the trials.",
    (
        TEST,
        AMOUNT,
        Column("n_trials", "INTEGER", "Number of graphs drawn"),
        Column("edge_overlap", "DOUBLE", "Links in both graphs over links in either"),
        Column("community_agreement", "DOUBLE", "Adjusted Rand index: 1 if alike, 0 by chance"),
        Column("betweenness_correlation", "DOUBLE", "Rank correlation of the betweenness"),
        Column("archetypes_kept", "DOUBLE", "Share of the archetypes that stay archetypes"),
    ),
    labels=(),
)

NODE_STABILITY = Table(
    "node_stability",
    "How each node's community and betweenness rank fare in each test.",
    (
        OBJECT,
        TEST,
        AMOUNT,
        Column(
            "community_stability",
            "DOUBLE",
            "Members in both its original and its trial community over members in either",
        ),
        Column("rank_median", "DOUBLE", "Median of its betweenness rank over the trials"),
        Column("rank_p16", "DOUBLE", "16th percentile of that rank"),
        Column("rank_p84", "DOUBLE", "84th percentile of that rank"),
        Column("archetype_fraction", "DOUBLE", "Share of the trials in which it is an archetype"),
    ),
    labels=(),
)

RANDOM_GRAPHS = Table(
    "random_graphs",
    "The network's statistics beside those of random graphs.",
    (
        Column(
            "kind",
            "VARCHAR",
            "`shuffled`: links dealt among the compared pairs; `rewired`: every degree is kept",
        ),
        Column("statistic", "VARCHAR", "Name of a column of `network`"),
        Column("observed", "DOUBLE", "Its value in the network"),
        Column("random_mean", "DOUBLE", "Its mean over the random graphs"),
        Column("random_std", "DOUBLE", "Its standard deviation over them"),
        Column("z_score", "DOUBLE", "Standard deviations from their mean; NULL if all are alike"),
    ),
    labels=(),
)
