-- One row: `similarity.max_neighbors`, which is NULL when all pairs are compared.
SELECT any_value((settings ->> 'max_neighbors')::INTEGER) AS max_neighbors
FROM internal.scopes
WHERE processor = 'similarity'
