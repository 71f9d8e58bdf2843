-- Whether linked objects are alike in some property: 1 if wholly, 0 if no more than by chance.
-- For numbers it is the correlation between the two ends of a link. For categories it is the
-- share of links within a category, rescaled by what chance would give. A link counts only if
-- both of its ends have a value.
-- $column: A column of objects, features or nodes, or a fitted parameter, sought in that order
-- $categorical = false: Treat numbers, such as the community, as categories
-- @property: The column that was asked for
-- @kind: Whether its values were treated as numeric or categorical
-- @assortativity: The coefficient; NULL if the property does not vary
-- @n_edges: Number of links with a value at both ends
WITH candidates AS (
    SELECT 1 AS priority, object, to_json(o) -> $column::VARCHAR AS value FROM objects AS o
    UNION ALL SELECT 2, object, to_json(f) -> $column::VARCHAR FROM features AS f
    UNION ALL SELECT 3, object, to_json(n) -> $column::VARCHAR FROM nodes AS n
    UNION ALL SELECT 4, object, to_json(median) FROM averaged_summaries WHERE parameter = $column
),
object_values AS (
    SELECT
        object,
        dense_rank() OVER (ORDER BY value::VARCHAR) AS category,
        CASE WHEN json_type(value) IN ('BIGINT', 'UBIGINT', 'DOUBLE') THEN value::DOUBLE END AS number
    FROM candidates
    WHERE json_type(value) <> 'NULL'
        AND priority = (SELECT min(priority) FROM candidates WHERE value IS NOT NULL)
),
-- Sums over the links of each object, since a dense network has too many links to hold.
sums AS (
    SELECT
        coalesce(a.object, b.object) AS object,
        count(*) AS n_ends,
        count_if(a.category = b.category) AS n_same_category,
        sum((a.number - center) * (b.number - center)) AS product,
        any_value(center) AS center
    FROM edges
    JOIN object_values AS a ON a.object = object_a
    JOIN object_values AS b ON b.object = object_b,
    (SELECT median(number) AS center FROM object_values)
    GROUP BY GROUPING SETS (a.object, b.object)
),
totals AS (
    SELECT
        sum(n_ends) AS n,
        sum(n_same_category) / n AS observed_fraction,
        sum(n_ends * (number - center)) / n AS mean,
        sum(product) / n - mean ^ 2 AS covariance,
        sum(n_ends * (number - center) ^ 2) / n - mean ^ 2 AS variance,
        count(DISTINCT category) > 1 AS varies
    FROM sums
    JOIN object_values USING (object)
),
null_model AS (
    SELECT sum((n_ends / n) ^ 2) AS expected_fraction
    FROM (SELECT sum(n_ends) AS n_ends FROM sums JOIN object_values USING (object) GROUP BY category), totals
),
kinds AS (
    SELECT CASE
        WHEN count(*) = 0 THEN error(
            'no object has a value of ' || $column || ' in objects, features, nodes or the fits'
        )
        WHEN $categorical OR count(number) < count(*) THEN 'categorical'
        ELSE 'numeric'
    END AS kind
    FROM object_values
)
SELECT
    $column::VARCHAR AS property,
    kind,
    CASE
        WHEN NOT varies THEN NULL
        WHEN kind = 'numeric' THEN covariance / variance
        ELSE (observed_fraction - expected_fraction) / (1 - expected_fraction)
    END AS assortativity,
    coalesce(n // 2, 0)::BIGINT AS n_edges
FROM totals, null_model, kinds
