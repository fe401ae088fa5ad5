"""How much brcrules takes. Each limit is far above real use; docs/limits.md lists them."""

# Packs
PACK_BYTES = 1 << 20
PACK_NESTING = 100
EXTENDS_DEPTH = 32
PACK_DECLARATIONS = 4096
LIST_LENGTH = 4096
GATHER_LENGTH = 1 << 19  # indices of one gather; twice the bytes of the largest UB
VALUE_ITEMS = 65536
INDEX_AXES = 64
EXPANSION_STEPS = 1_000_000
INTEGER_BITS = 128
LIST_DEPTH = 6
CALL_DEPTH = 32
PACK_MISTAKES = 20  # shown at once

# Cases
RANK = 32
INPUTS = 16
EXTENT = (1 << 63) - 1

# Case files. JSON Lines streams, so only its lines are limited; the other formats are read whole.
CASE_FILE_CHARS = 1 << 25
CASE_FILE_ROWS = 1_000_000
CASE_LINE_CHARS = 1 << 20
CASE_CELL_CHARS = 1 << 16
CASE_ROW_LINES = 256
CASE_COLUMNS = 1 << 14
CASE_NESTING = 64
CASE_TITLE_LINES = 100
YAML_ALIAS_CHARS = 1 << 24
JSON_SYNTAX_ERRORS = 200

# Simulation
SIMULATED_ELEMENTS = 1 << 30  # of one tensor
SIMULATED_STEPS = 1 << 21  # of all cores together
SIMULATED_SINGLE_STEPS = 1 << 15  # the same, for a kernel whose steps have to be evaluated one by one
SIMULATED_TRANSFER = 1 << 25  # elements
SIMULATED_MOVES = 1 << 36  # elements, in all transfers together

# Exports and reports
EXPORT_LIST_ITEMS = 1 << 17  # in one nested list of exported C++, which lives on the stack
REPORT_CORES = 64  # drawn for one counterexample
REPORT_STEPS = 12  # drawn for one core
REPORT_ACCESSES = 48  # drawn for one step
REPORT_SIMULATED_ELEMENTS = 1 << 22
REPORT_MAP_EXTENTS = 56  # along one side of a map
REPORT_ROWS = 200  # of one table about a suite

# Conformance
CONFORM_CASES = 1_000_000
SHRINK_SECONDS = 20  # for one mismatch

# Following a C++ host symbolically. Past any of these, the cases concerned are `unknown`.
HOST_SEGMENTS = 400_000  # jumps and calls in one run
HOST_CALL_DEPTH = 100
HOST_PATHS = 128  # that cannot be merged, at one place
HOST_LOOP_TURNS = 300  # of a loop whose end depends on the case, unless it is a search
HOST_UNSEEN_TURNS = 70  # those of them that no sampled case takes
HOST_SHORT_LOOP = 12  # a loop that always ends by this turn is not made a search
HOST_SEARCH_TURNS = 1 << 14  # of a search that only counts upwards
HOST_TRAIL_WEIGHT = 12_000_000  # facts that are kept about the paths, at about 60 bytes each
HOST_MERGED_SEGMENTS = 60_000  # in a run over all broadcast patterns. Past it, each pattern is run apart
HOST_PATTERNS = 30_000  # such runs, for all dtypes and ranks together
DIFF_SECONDS = 1200  # of CPU time for a comparison with a folder, unless --timeout says otherwise
HOST_SECONDS = 60  # of CPU time for one proof, unless --timeout says otherwise
