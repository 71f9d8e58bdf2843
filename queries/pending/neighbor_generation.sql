SELECT coalesce(max(generation), 0) + 1 AS generation FROM stored.neighbor_searches
