broadcast: true
golden: numpy:add
invariants:
  tile_fits: tiles == 0 or 6 * tile * out.size <= ubSize
  row_is_covered: tiles == 0 or (tilesPerRow - 1) * tile < rowLength <= tilesPerRow * tile
