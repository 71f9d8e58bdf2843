-- The members of the latest neighbour search that holds a current spectrum.
WITH members AS (SELECT generation, unnest(spectrum_ids) AS spectrum_id FROM stored.neighbor_searches)
SELECT generation, spectrum_id
FROM members
WHERE generation = (
    SELECT max(generation) FROM members SEMI JOIN internal.compared_spectra USING (spectrum_id)
)
