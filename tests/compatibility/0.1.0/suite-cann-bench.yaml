cases:
- operator: Add
  case_id: 1
  input_shape:
  - [1]
  - [129259873]
  dtype: [float32, float32]
  attrs: {}
  value_range:
  - [-2, 2]
  - [-2, 2]
  note: rule spread for input 0; `cdiv(tiles, coreNum)` is one under; kills the mutant where `cdiv(tiles, blockFormer)` becomes `tiles // blockFormer` in `blockNum`; and 23 more
- operator: Add
  case_id: 2
  input_shape:
  - [64, 10575]
  - [1, 1]
  dtype: [float32, float32]
  attrs: {}
  value_range:
  - [-2, 2]
  - [-2, 2]
  note: rule spread for input 1; `cdiv(tiles, coreNum)` divides exactly; kills the mutant where `rowLength <= budget` becomes `rowLength <= budget // 2` in `whole_row`; and 16 more
- operator: Add
  case_id: 3
  input_shape:
  - [0]
  - [1]
  dtype: [float32, float32]
  attrs: {}
  value_range:
  - [-2, 2]
  - [-2, 2]
  note: must be rejected; reject empty_output; `out.numel == 0` with both sides equal; kills the mutant where `0` becomes `1` in `empty_output`; and 6 more
