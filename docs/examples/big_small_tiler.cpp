// A hand-written big-core/small-core tiler, with the few lines that let `brcrules conform` question it.
// To use it for your own operator, keep Case and main, and call your tiling function in place of Tile.
//
//   c++ -std=c++17 -o tiler big_small_tiler.cpp
//   brcrules conform big-small --run ./tiler

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

using Shape = std::vector<int64_t>;

// ---- The tiler ----

struct Tiling {
    bool empty = false;
    int64_t elemNum = 0, ubSplitAxis = 0, ubFormer = 0, ubOuter = 0, ubTail = 0;
    int64_t tiles = 0, blockNum = 0, small = 0, bigCores = 0;
};

std::optional<Shape> OutputShape(const std::vector<Shape>& inputs) {
    Shape out;
    for (const Shape& input : inputs) {
        if (input.size() > out.size()) out.insert(out.begin(), input.size() - out.size(), 1);
        auto extent = out.end() - input.size();
        for (int64_t dim : input) {
            if (*extent == 1) *extent = dim;
            if (dim != 1 && dim != *extent) return std::nullopt;
            ++extent;
        }
    }
    return out;
}

std::optional<Tiling> Tile(const std::vector<Shape>& inputs, int64_t width, int64_t coreNum, int64_t ubSize) {
    std::optional<Shape> shape = OutputShape(inputs);
    if (!shape) return std::nullopt;
    Shape& out = *shape;
    out.erase(std::remove(out.begin(), out.end(), 1), out.end());
    if (out.empty()) out.push_back(1);

    Tiling t;
    t.empty = std::count(out.begin(), out.end(), 0) != 0;
    if (t.empty) return t;

    const int64_t slots = 2 * (static_cast<int64_t>(inputs.size()) + 1);
    t.elemNum = ubSize / slots / 32 * 32 / width;
    if (t.elemNum == 0) return std::nullopt;

    int64_t axis = static_cast<int64_t>(out.size()) - 1, inner = 1;
    while (axis > 0 && inner * out[axis] <= t.elemNum) inner *= out[axis--];
    t.ubSplitAxis = axis;
    t.ubFormer = std::min(out[axis], t.elemNum / inner);
    t.ubOuter = (out[axis] + t.ubFormer - 1) / t.ubFormer;
    t.ubTail = out[axis] - (t.ubOuter - 1) * t.ubFormer;

    t.tiles = t.ubOuter;
    for (int64_t k = 0; k < axis; ++k) t.tiles *= out[k];
    t.blockNum = std::min(t.tiles, coreNum);
    t.small = t.tiles / t.blockNum;
    t.bigCores = t.tiles % t.blockNum;
    return t;
}

// ---- The protocol: a line of JSON in, a line of JSON out ----

// Reads just what `conform` sends; it is no general JSON parser.
struct Case {
    std::string line;

    // The text from the value of `key` on.
    std::string After(const std::string& key) const { return line.substr(line.rfind('"' + key + "\":") + key.size() + 3); }

    int64_t Param(const std::string& name) const {
        const std::string value = After(name);
        return value.rfind(" true", 0) == 0 ? 1 : value.rfind(" false", 0) == 0 ? 0 : std::stoll(value);
    }

    std::vector<Shape> Shapes() const {
        std::istringstream text(After("shapes"));
        std::vector<Shape> shapes;
        int depth = 0;
        for (char c; text >> c;) {
            if (c == '[' && ++depth == 2) shapes.emplace_back();
            if (c == ']' && --depth == 0) break;
            if (c >= '0' && c <= '9') text.unget() >> shapes.back().emplace_back();
        }
        return shapes;
    }

    // The name of every dtype but bool ends in its number of bits.
    int64_t WidestBytes() const {
        const std::string value = After("dtypes"), names = value.substr(0, value.find(']'));
        for (int64_t bits : {64, 32, 16}) {
            if (names.find(std::to_string(bits)) != std::string::npos) return bits / 8;
        }
        return 1;
    }
};

int main() {
    for (Case c; std::getline(std::cin, c.line);) {
        const std::optional<Tiling> t = Tile(c.Shapes(), c.WidestBytes(), c.Param("coreNum"), c.Param("ubSize"));
        if (!t) {
            std::cout << R"({"rejected": true})";
        } else if (t->empty) {
            std::cout << R"({"path": "empty"})";
        } else {
            std::cout << R"({"path": "tiled")";
#define FIELD(name) std::cout << ", \"" #name "\": " << t->name
            FIELD(elemNum);
            FIELD(ubSplitAxis);
            FIELD(ubFormer);
            FIELD(ubOuter);
            FIELD(ubTail);
            FIELD(tiles);
            FIELD(blockNum);
            FIELD(small);
            FIELD(bigCores);
            std::cout << "}";
        }
        std::cout << std::endl;
    }
}
