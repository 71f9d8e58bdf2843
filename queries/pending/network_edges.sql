SELECT a, b, log10_r FROM internal.node_pairs WHERE log10_r < $threshold::DOUBLE
