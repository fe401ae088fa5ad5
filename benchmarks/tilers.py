"""Two tilers at their default parameters, written with plain loops as in C++, and sharing nothing with the packs.

Each takes shapes and dtypes, and returns the plan, or None to reject. `suites.py` mutates them.
"""

SIZES = {"int8": 1, "uint8": 1, "bool": 1, "float16": 2, "bfloat16": 2, "int16": 2, "uint16": 2}
SIZES |= dict.fromkeys(["float32", "int32", "uint32", "complex32"], 4)
SIZES |= dict.fromkeys(["int64", "uint64", "float64", "complex64"], 8)


def guide(shapes, dtypes):
    count = len(shapes)
    rank = 1
    width = 0
    for i in range(0, count):
        rank = max(rank, len(shapes[i]))
        width = max(width, SIZES[dtypes[i]])
    if rank > 8:
        return None
    out = [1] * rank
    dims = []
    sizes = []
    for i in range(0, count):
        padded = [1] * (rank - len(shapes[i])) + list(shapes[i])
        size = 1
        for k in range(0, rank):
            size = size * padded[k]
            if padded[k] != 1:
                out[k] = padded[k]
        dims.append(padded)
        sizes.append(size)
    total = 1
    for k in range(0, rank):
        total = total * out[k]
    flat = True
    scalars = 0
    for i in range(0, count):
        if sizes[i] == 1:
            scalars = scalars + (1 << i)
        if sizes[i] != 1 and sizes[i] != total:
            flat = False
    alive = count + 1 if flat else count + 2
    block = 32 // width
    budget = max(block, 253952 // (alive * width * 2) // block * block)
    if flat:
        tiles = (total + budget - 1) // budget
        cores = min(64, tiles)
        share = (tiles + cores - 1) // cores
        return {
            "path": "one_dim",
            "dimLen": total,
            "tileNum": budget,
            "scalarFlag": scalars,
            "blockNum": cores,
            "ubOuter": tiles,
            "ubTail": total - (tiles - 1) * budget,
            "blockFormer": share,
            "blockTail": tiles - (cores - 1) * share,
        }
    axis = 0
    inner = 1
    for k in range(rank - 1, -1, -1):
        if inner * out[k] > budget:
            axis = k
            break
        inner = inner * out[k]
    rows = budget // inner
    if rows < 1:
        rows = 1
    if rows > out[axis]:
        rows = out[axis]
    outer = (out[axis] + rows - 1) // rows
    tiles = outer
    for k in range(0, axis):
        tiles = tiles * out[k]
    share = (tiles + 64 - 1) // 64
    cores = (tiles + share - 1) // share
    modes = []
    for i in range(0, count):
        some = in_tile = non_last = last = expandable = False
        for k in range(0, rank):
            if dims[i][k] == 1 and out[k] > 1:
                some = True
                if k >= axis:
                    in_tile = True
                if k < rank - 1:
                    non_last = True
                if k == rank - 1:
                    last = True
                if k > axis or (k == axis and rows > 1):
                    expandable = True
        row = out[rank - 1] * SIZES[dtypes[i]]
        narrow = dtypes[i] in ("int8", "uint8", "int16", "uint16", "float16", "bfloat16")
        aligned = expandable and row % 32 == 0 and narrow
        long = expandable and non_last and not last and row >= 8192 // 2
        if not some:
            modes.append(0)
        elif not in_tile:
            modes.append(2)
        elif aligned or long or rank - axis > 5:
            modes.append(3)
        else:
            modes.append(1)
    return {
        "path": "multi_dim",
        "elemNum": budget,
        "ubSplitAxis": axis,
        "ubFormer": rows,
        "ubOuter": outer,
        "ubTail": out[axis] - (outer - 1) * rows,
        "dimProductBeforeUbInner": tiles,
        "blockFormer": share,
        "blockNum": cores,
        "blockTail": tiles - (cores - 1) * share,
        "brcMode": modes,
    }


def atvoss(shapes, dtypes):
    count = len(shapes)
    given = 1
    widest = 0
    narrowest = 8
    for i in range(0, count):
        given = max(given, len(shapes[i]))
        widest = max(widest, SIZES[dtypes[i]])
        narrowest = min(narrowest, SIZES[dtypes[i]])
        for k in range(0, len(shapes[i])):
            if shapes[i][k] <= 0:
                return None
    out = []
    dims = [[] for _ in shapes]
    previous = -1
    for k in range(0, given):
        column = []
        extent = 1
        signature = 0
        for i in range(0, count):
            lead = given - len(shapes[i])
            column.append(1 if k < lead else shapes[i][k - lead])
            extent = max(extent, column[i])
            if column[i] == 1:
                signature = signature + (1 << i)
        if extent == 1:
            continue
        if signature == previous:
            out[len(out) - 1] = out[len(out) - 1] * extent
            for i in range(0, count):
                dims[i][len(out) - 1] = dims[i][len(out) - 1] * column[i]
        else:
            out.append(extent)
            for i in range(0, count):
                dims[i].append(column[i])
        previous = signature
    if len(out) == 0:
        out = [1]
        dims = [[1] for _ in shapes]
    rank = len(out)
    if rank > 8:
        return None
    plan = {"outputDims": out, "inputDims": dims}
    if rank == 1:
        scalars = 0
        for i in range(0, count):
            if dims[i][0] == 1:
                scalars = scalars + (1 << i)
        length = 253952 // (2 * count + 2) // 512 * 512 // widest
        if out[0] < 64 * (512 // narrowest):
            length = 512 // narrowest
        elif out[0] < 64 * length:
            length = out[0] // 64 // (512 // widest) * (512 // widest)
        tiles = (out[0] + length - 1) // length
        share = max(2, (tiles + 64 - 1) // 64)
        cores = (tiles + share - 1) // share
        return {**plan, "schMode": 202, "dimLen": out[0], "tileNum": length, "blockNum": cores, "scalarFlag": scalars}
    in_ub = False
    first = -1
    for i in range(0, count):
        some = False
        for k in range(0, rank):
            if dims[i][k] == 1 and out[k] > 1:
                some = True
        if some and first < 0:
            first = i
        if some and dims[i][rank - 1] != 1 and out[rank - 1] * SIZES[dtypes[i]] >= 4096:
            in_ub = True
    narrow = dtypes[first] in ("int8", "uint8", "int16", "uint16", "float16", "bfloat16")
    if first >= 0 and narrow and out[rank - 1] * SIZES[dtypes[first]] % 32 == 0:
        in_ub = True
    buffers = 3 * count + 2 if in_ub else 2 * count + 2
    budget = 253952 // (buffers * widest) // (256 // narrowest) * (256 // narrowest)
    axis = 0
    product = 1
    for k in range(rank - 1, -1, -1):
        product = product * out[k]
        if product > budget:
            axis = k
            break
    inner = 1
    for k in range(axis + 1, rank):
        inner = inner * out[k]
    rows = budget // inner
    outer = (out[axis] + rows - 1) // rows
    tiles = outer
    for k in range(0, axis):
        tiles = tiles * out[k]
    share = (tiles + 64 - 1) // 64
    cores = (tiles + share - 1) // share
    mode = 1 if rank - axis <= 5 else 2
    if in_ub:
        mode = 100 + rank - axis if rank - axis <= 4 else 109
    return {
        **plan,
        "schMode": mode,
        "elemNum": budget,
        "ubSplitAxis": axis,
        "ubFormer": rows,
        "ubOuter": outer,
        "ubTail": out[axis] - (outer - 1) * rows,
        "dimProductBeforeUbInner": tiles,
        "blockFormer": share,
        "blockNum": cores,
        "blockTail": tiles - (cores - 1) * share,
    }
