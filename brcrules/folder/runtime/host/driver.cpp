// Runs a host on the cases of standard input, one a line. folder/host.py writes them and reads the answers:
//   C                                               a case begins
//   F ...                                           a fault; see faults.cpp
//   G                                               InferShape left the shape of an output unset
//   R outcome<tab>line file<tab>reason              refused
//   P key blocks place sizes struct bytes dims      planned; `sizes` is the local memory, then each workspace
//   U ...                                           the same again, where a second run gave something else
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <deque>
#include <iostream>
#include <list>

#include "brc_host.h"
#include "faults.h"

namespace {

int heapJunk = -1; // while the host runs

// A call, and the memory that its pointers lead to.
class Case {
public:
    Case(const char* type, const std::string& line) : words_(line)
    {
        call.type = type;
        words_ >> call.arch >> call.cores >> call.ub >> call.inputCount;
        for (size_t k = 0; k < call.inputCount; ++k) {
            brc::TensorCall& input = call.inputs[k];
            words_ >> input.dtype >> input.rank;
            for (size_t axis = 0; axis < input.rank; ++axis) {
                words_ >> input.dims[axis];
            }
            input.values = Bytes();
        }
        words_ >> call.outputCount;
        for (size_t k = 0; k < call.outputCount; ++k) {
            words_ >> call.outputDtypes[k];
        }
        words_ >> call.attributeCount;
        for (size_t k = 0; k < call.attributeCount; ++k) {
            call.attributes[k] = Attribute();
        }
    }

    brc::HostCall call;

private:
    // Hexadecimal after an `x`, or `-` for none.
    const void* Bytes()
    {
        std::string word;
        words_ >> word;
        if (word == "-") {
            return nullptr;
        }
        std::vector<uint64_t>& block = blocks_.emplace_back(word.size() / 16 + 1);
        auto* bytes = reinterpret_cast<unsigned char*>(block.data());
        for (size_t k = 1; k + 1 < word.size(); k += 2) {
            bytes[k / 2] = static_cast<unsigned char>(std::stoi(word.substr(k, 2), nullptr, 16));
        }
        return bytes;
    }

    // `v bytes` is a value, `l count bytes` a list, and `t count lists` a list of lists.
    const void* Attribute()
    {
        char kind = 'v';
        words_ >> kind;
        if (kind == 'v') {
            return Bytes();
        }
        size_t count = 0;
        words_ >> count;
        if (kind == 'l') {
            return &lists_.emplace_back(gert::ContinuousVector{count, Bytes()});
        }
        std::vector<gert::ContinuousVector>& rows = rows_.emplace_back();
        while (rows.size() < count) {
            rows.push_back(*static_cast<const gert::ContinuousVector*>(Attribute()));
        }
        return &tables_.emplace_back(gert::ContinuousVectorVector{count, rows.data()});
    }

    std::istringstream words_;
    std::deque<std::vector<uint64_t>> blocks_;
    std::list<gert::ContinuousVector> lists_; // each in a block of its own, so that a read past it can be caught
    std::deque<std::vector<gert::ContinuousVector>> rows_;
    std::deque<gert::ContinuousVectorVector> tables_;
};

// Runs the host on a stack and a heap that are full of `junk`, and at a depth that depends on it. A value that
// was never set then differs between two runs.
__attribute__((noinline)) void RunOnJunk(const brc::HostCall& call, brc::HostResult& result, int junk)
{
    void* gap = __builtin_alloca(static_cast<size_t>(junk) * 16);
    asm volatile("" : : "r"(gap) : "memory");
    // Through a pointer, so that its frame lies in the junk.
    void (*volatile run)(const brc::HostCall&, brc::HostResult&) = brc::RunHost;
    mallopt(M_PERTURB, junk);
    heapJunk = junk;
    brc::SoilStack();
    run(call, result);
    mallopt(M_PERTURB, 0);
    heapJunk = -1;
}

std::string Answer(const brc::HostCall& call, int junk, long milliseconds)
{
    const auto result = std::make_unique<brc::HostResult>();
    brc::notedTiling = nullptr;
    brc::firstError.clear();
    brc::StartWatch(milliseconds);
    RunOnJunk(call, *result, junk);
    brc::StopWatch();
    if (result->outcome != brc::Outcome::kPlanned) {
        return "R " + std::to_string(static_cast<int>(result->outcome)) + "\t" + brc::firstError;
    }
    if (result->shapeGuessed) {
        std::fputs("G\n", brc::answers);
    }
    const brc::Launch& launch = result->launch;
    std::string text = "P " + std::to_string(launch.key) + " " + std::to_string(launch.blockDim) + " ";
    text += std::to_string(reinterpret_cast<uintptr_t>(launch.blockDimSetAt)) + " ";
    text += launch.setsLocalMemory ? std::to_string(launch.localMemory) : "";
    for (size_t k = 0; k < std::max<size_t>(launch.workspaces, 1); ++k) {
        text += "," + std::to_string(launch.workspace[k]);
    }
    text += " " + std::to_string(reinterpret_cast<uintptr_t>(brc::notedTiling)) + " x";
    for (size_t k = 0; k < std::min(launch.data.size, brc::kTilingCapacity); ++k) {
        text += "0123456789abcdef"[result->data[k] >> 4U];
        text += "0123456789abcdef"[result->data[k] & 15U];
    }
    for (size_t k = 0; k < call.outputCount; ++k) {
        const gert::Shape& shape = result->outputs[k].GetStorageShape();
        text += " s";
        for (size_t axis = 0; axis < std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum); ++axis) {
            text += (axis == 0 ? "" : ",") + std::to_string(shape[axis]);
        }
    }
    return text;
}

void Serve(const char* type, const std::string& line, long milliseconds)
{
    std::fputs("C\n", brc::answers);
    std::fflush(brc::answers);
    const Case given(type, line);
    const std::string first = Answer(given.call, 0x11, milliseconds);
    std::fprintf(brc::answers, "%s\n", first.c_str());
    // As numbers the three are positive, negative and zero, so that a test of one goes another way too.
    for (const int junk : {0xEE, 0}) {
        const std::string other = Answer(given.call, junk, milliseconds);
        if (other != first && (first[0] == 'P' || other[0] == 'P')) {
            std::fprintf(brc::answers, "U %s\n", other.c_str());
        }
    }
}

} // namespace

__attribute__((noinline)) void brc::SoilStack()
{
    char area[1 << 15];
    std::memset(area, heapJunk, sizeof area);
    asm volatile("" : : "r"(area) : "memory");
}

// glibc leaves out M_PERTURB for a small block that was freed lately. A large one gets no junk, or a host that eats
// memory would be so slow about it as to pass for one that hangs.
void* operator new(size_t size)
{
    const bool soils = heapJunk >= 0 && size <= 1U << 20U;
    const bool spared = heapJunk >= 0 && !soils;
    if (spared) {
        mallopt(M_PERTURB, 0);
    }
    void* block = std::malloc(size == 0 ? 1 : size);
    if (spared) {
        mallopt(M_PERTURB, heapJunk);
    }
    if (block == nullptr) {
        throw std::bad_alloc();
    }
    return soils ? std::memset(block, heapJunk, size) : block;
}

void operator delete(void* block) noexcept { std::free(block); }

void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }

// The arguments are the operator's name, and the milliseconds of CPU time that one case may take.
int main(int /*count*/, char** arguments)
{
    const char* type = arguments[1];
    const long milliseconds = std::strtol(arguments[2], nullptr, 10);
    static char buffer[1 << 16];
    brc::answers = fdopen(dup(STDOUT_FILENO), "w");
    std::setvbuf(brc::answers, buffer, _IOFBF, sizeof buffer);
    if (std::freopen("/dev/null", "w", stdout) == nullptr || std::freopen("/dev/null", "w", stderr) == nullptr) {
        return 1;
    }
    std::vector<std::string> lines;
    for (std::string line; std::getline(std::cin, line);) {
        lines.push_back(line);
    }
    std::fputc('\n', brc::answers);
    for (size_t k = 0; k < brc::Registry().count; ++k) {
        const brc::Implementation& one = brc::Registry().entries[k];
        const int has = (one.tiling != nullptr ? 1 : 0) + (one.inferShape != nullptr ? 2 : 0);
        std::fprintf(brc::answers, "I %s %d %u\n", one.type, has, one.readsValues);
    }
    brc::CatchFaults();

    // A worker takes cases until one ends it. The count is shared, so the next worker goes on from there.
    void* shared = mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    size_t& taken = *static_cast<size_t*>(shared);
    while (taken < lines.size()) {
        std::fflush(brc::answers);
        const pid_t worker = fork();
        if (worker == 0) {
            while (taken < lines.size()) {
                Serve(type, lines[taken++], milliseconds);
            }
            std::fflush(brc::answers);
            _exit(0);
        }
        int status = 0;
        if (worker < 0 || waitpid(worker, &status, 0) < 0) {
            return 1;
        }
        if (WIFEXITED(status) && WEXITSTATUS(status) == brc::kHangStatus) {
            break; // the caller decides how long to wait for the rest
        }
    }
    std::fflush(brc::answers);
    _exit(0);
}
