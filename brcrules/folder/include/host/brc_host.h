// Stands in for CANN's host headers. It is included ahead of every host source, and CANN's own include paths lead
// to empty files. The Ops::Base helpers are in helpers/, and are seen only by a source that asks for them, because
// a repository often has helpers of its own by the same names.
//
// The prover interprets this code, so it keeps to fixed arrays and plain loops.
#pragma once

// Leaves out libstdc++'s Bessel functions and their kin, which add a fifth to the time that a tiler takes to compile.
#define _GLIBCXX_BITS_SPECFUN_H 1 // NOLINT(bugprone-reserved-identifier)

// CANN's headers bring these in, and tilers rely on that.
#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "attributes.h"
#include "context.h"
#include "definition.h"
#include "keys.h"
#include "log.h"
#include "platform.h"
#include "registry.h"
#include "run.h"
#include "secure.h"
#include "shape.h"
#include "tiling_data.h"
#include "types.h"

#define OPBASE_API

// CANN's headers open these namespaces, and let these names out of `std`. Tilers rely on both.
namespace AscendC {}
namespace matmul_tiling {}
namespace brc::leaked {
using std::map, std::pair, std::set, std::string, std::vector;
}
using namespace brc::leaked;
