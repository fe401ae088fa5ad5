// Checks that the two tilers agree on the cases of standard input, then prints the nanoseconds per call of each.
#include <ctime>
#include <iostream>
#include <vector>

#include "by_hand.hpp"
#include "guide.hpp"

namespace made = guide_tiling;

struct Case {
    std::vector<std::vector<int64_t>> dims;
    std::vector<made::Input> exported;
    std::vector<by_hand::Input> plain;
    made::Params exportedParams;
    by_hand::Params plainParams;
};

// Opaque to the optimiser, so that neither call is trimmed to what the loop reads.
[[gnu::noipa]] bool exported(const Case& c, made::Tiling& t) {
    return made::tile(c.exported.data(), c.exported.size(), c.exportedParams, t).has_plan();
}

[[gnu::noipa]] bool plain(const Case& c, by_hand::Tiling& t) {
    return by_hand::tile(c.plain.data(), c.plain.size(), c.plainParams, t);
}

bool agree(const Case& c) {
    made::Tiling a;
    by_hand::Tiling b;
    if (!exported(c, a) || !plain(c, b)) return false;
    for (size_t i = 0; i < c.plain.size(); ++i) {
        const auto& strides = a.inputStrides.items[i];
        if (!std::equal(strides.begin(), strides.end(), b.inputStrides[i])) return false;
    }
    return a.has_one_dim == b.oneDim && a.blockNum() == b.blockNum && a.blockFormer() == b.blockFormer &&
           a.blockTail() == b.blockTail && a.ubOuter() == b.ubOuter && a.ubTail() == b.ubTail &&
           a.one_dim.dimLen == b.dimLen && a.one_dim.tileNum == b.tileNum && a.one_dim.scalarFlag == b.scalarFlag &&
           a.multi_dim.elemNum == b.elemNum && a.multi_dim.ubSplitAxis == b.ubSplitAxis &&
           a.multi_dim.ubFormer == b.ubFormer && a.multi_dim.dimProductBeforeUbInner == b.dimProductBeforeUbInner &&
           std::equal(a.brcMode.begin(), a.brcMode.end(), b.brcMode);
}

template <class Tiling>
double nanoseconds(bool (*tiler)(const Case&, Tiling&), const std::vector<Case>& cases, int streak) {
    constexpr int kRepeats = 50;
    Tiling tiling;
    const std::clock_t start = std::clock();
    for (int k = 0; k < kRepeats / streak; ++k) {
        for (const Case& c : cases) {
            for (int again = 0; again < streak; ++again) tiler(c, tiling);
        }
    }
    return 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / kRepeats / cases.size();
}

int main() {
    size_t count = 0;
    std::cin >> count;
    std::vector<Case> cases(count);
    for (Case& c : cases) {
        std::cin >> c.plainParams.coreNum >> c.plainParams.ubSize >> count;
        c.exportedParams.coreNum = c.plainParams.coreNum;
        c.exportedParams.ubSize = c.plainParams.ubSize;
        c.dims.resize(count);
        for (auto& dims : c.dims) {
            int code = 0;
            std::cin >> code >> count;
            dims.resize(count);
            for (int64_t& extent : dims) std::cin >> extent;
            const auto dtype = static_cast<made::DType>(code);
            const int size = static_cast<int>(made::size_of(dtype));
            c.exported.push_back({dims.data(), dims.size(), dtype});
            c.plain.push_back({dims.data(), dims.size(), size, size <= 2 && dtype != made::DType::bool_});
        }
        if (!agree(c)) {
            std::cerr << "the tilers differ on case " << &c - cases.data() << '\n';
            return 1;
        }
    }
    for (int round = 0; round < 101; ++round) {
        for (int streak : {1, 50}) {
            std::cout << nanoseconds(exported, cases, streak) << ' ' << nanoseconds(plain, cases, streak) << '\n';
        }
    }
}
