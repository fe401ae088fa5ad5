// The child process that runs one compiled kernel. kernels/runner.py starts it and writes its requests.
//
//   runner LIBRARY [NAME=NUMBER | lacks=INSTRUCTION]...
//
// A request is words on standard input. Its answer is lines of JSON, of which the last has the key "end".
//
//   run UB CORES JUNK WITH_DATA TICK  N WHOLE_CORE...  N (ROLE BYTES SOURCE SINK)...  N TENSOR...  N TILING_BYTE...
//   writer TENSOR BYTE
//
// SOURCE and SINK are paths of files that hold a tensor before and after, or are "-".
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "findings.h"

namespace brc {
namespace {
// Room after the tiling data, for a kernel whose struct is longer than what the host sent.
constexpr size_t tilingWords = 1 << 13;

[[noreturn]] void GiveUp(const char* why) {
    std::fputs(R"({"end": "failed", "why": )", machine.replies);
    PrintText(why);
    std::fputs("}\n", machine.replies);
    std::exit(1);
}

std::string ReadWord() {
    std::array<char, 64> word{};
    if (std::scanf("%63s", word.data()) != 1) {
        std::exit(0);  // the parent has closed the pipe
    }
    return word.data();
}

int64_t ReadNumber() { return std::stoll(ReadWord()); }

class Mapping {
public:
    Mapping() = default;
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping() { Drop(); }

    // Mapping pages is slow, so a file stays mapped for as long as the same one is asked for.
    uint8_t* OfFile(const std::string& path, bool writable) {
        struct stat status {};
        stat(path.c_str(), &status);
        if (data_ == nullptr || status.st_ino != inode_ || status.st_size != bytes_) {
            Drop();
            inode_ = status.st_ino;
            bytes_ = status.st_size;
            const int file = open(path.c_str(), writable ? O_RDWR : O_RDONLY);
            Keep(mmap(nullptr, bytes_, writable ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED, file, 0));
            close(file);
        }
        return data_;
    }

    // Zeros, which take memory only where they are touched. With an address, they replace what was there.
    uint8_t* OfZeros(int64_t bytes, uintptr_t address = 0) {
        Drop();
        bytes_ = bytes + 1;
        fixed_ = address != 0;
        const int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | (fixed_ ? MAP_FIXED : 0);
        Keep(mmap(reinterpret_cast<void*>(address), bytes_, PROT_READ | PROT_WRITE, flags, -1, 0));
        return data_;
    }

private:
    void Keep(void* data) {
        if (data == MAP_FAILED) {
            GiveUp("cannot map a tensor into memory");
        }
        data_ = static_cast<uint8_t*>(data);
    }

    void Drop() {
        if (fixed_) {
            Keep(mmap(data_, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0));
        } else if (data_ != nullptr) {
            munmap(data_, bytes_);
        }
        data_ = nullptr;
        fixed_ = false;
    }

    ino_t inode_ = 0;
    uint8_t* data_ = nullptr;
    int64_t bytes_ = 0;
    bool fixed_ = false;
};

struct Storage {
    Mapping source;
    Mapping sink;
    Mapping zeros;
    uint8_t* result = nullptr;
};

std::map<size_t, Storage> storage;

void ReadTensor() {
    const size_t index = run.tensors.size();
    const auto role = static_cast<Role>(ReadWord()[0]);
    const int64_t bytes = ReadNumber();
    const std::string sourceName = ReadWord();
    const std::string sinkName = ReadWord();
    Storage& store = storage[index];
    uint8_t* source = sourceName == "-" ? nullptr : store.source.OfFile(sourceName, false);
    store.result = sinkName == "-" ? nullptr : store.sink.OfFile(sinkName, true);

    uint8_t* data = store.result != nullptr ? store.result : source;
    if (machine.rawPointers) {
        // The kernel follows its pointers, so the data has to be where they point.
        data = store.zeros.OfZeros(bytes + pointerRoom, GmAddress(index));
    } else if (data == nullptr && run.withData) {
        data = store.zeros.OfZeros(bytes);
    }
    if (source != nullptr && source != data) {
        std::memcpy(data, source, bytes);
    } else if (source == nullptr && store.result != nullptr) {
        std::memset(data, role == Role::Cleared ? 0 : run.junk, bytes);
    }
    run.tensors.push_back({role, bytes, GmAddress(index), data, {}, {}});
}

void ReadArguments() {
    for (int64_t left = ReadNumber(); left > 0; --left) {
        const int64_t tensor = ReadNumber();
        run.launchBlock.push_back(tensor < 0 ? 0 : GmAddress(tensor));
    }
    const size_t tilingSlot = run.launchBlock.size();
    const int64_t tilingBytes = ReadNumber();
    run.launchBlock.resize(tilingSlot + 1 + tilingBytes / 8 + tilingWords);
    auto* tiling = reinterpret_cast<uint8_t*>(&run.launchBlock[tilingSlot + 1]);
    for (int64_t at = 0; at < tilingBytes; ++at) {
        tiling[at] = ReadNumber();
    }
    run.launchBlock[tilingSlot] = reinterpret_cast<uint64_t>(tiling);
    for (size_t slot = 0; slot <= tilingSlot; ++slot) {
        run.arguments.push_back(reinterpret_cast<uint8_t*>(run.launchBlock[slot]));
    }
}

void AnswerRun() {
    run = {};
    run.ubBytes = ReadNumber();
    run.cores = static_cast<int32_t>(ReadNumber());
    run.junk = ReadNumber();
    run.withData = ReadNumber() != 0;
    const int64_t tick = ReadNumber();
    for (int64_t left = ReadNumber(); left > 0; --left) {
        run.wholeCores.insert(static_cast<int32_t>(ReadNumber()));
    }
    for (int64_t left = ReadNumber(); left > 0; --left) {
        ReadTensor();
    }
    ReadArguments();

    Watch(tick);
    RunCores();
    Watch(0);

    for (size_t index = 0; index < run.tensors.size(); ++index) {
        const GmTensor& tensor = run.tensors[index];
        if (storage[index].result != nullptr && storage[index].result != tensor.data) {
            std::memcpy(storage[index].result, tensor.data, tensor.bytes);
        }
    }
    std::fprintf(machine.replies, R"({"end": "%s", "read": %)" PRId64 R"(, "written": %)" PRId64 R"(, "calls": [)",
                 run.broken ? "stopped" : "done", run.bytesRead, run.bytesWritten);
    const char* separator = "";
    for (const auto& [call, count] : run.calls) {
        std::fprintf(machine.replies, R"(%s["%s", %)" PRId64 "]", std::exchange(separator, ", "), call, count);
    }
    separator = "";
    std::fprintf(machine.replies, R"(], "scalar_accesses": %)" PRId64 R"(, "read_up_to": [)", run.scalarAccesses);
    for (const GmTensor& tensor : run.tensors) {
        std::fprintf(machine.replies, "%s%" PRId64, std::exchange(separator, ", "), tensor.readUpTo);
    }
    std::fputs("]}\n", machine.replies);
}

void ReadOptions(const std::vector<std::string>& options) {
    std::map<std::string, int64_t> numbers;
    Limits& limits = machine.limits;
    for (const std::string& option : options) {
        const std::string name = option.substr(0, option.find('='));
        const std::string value = option.substr(name.size() + 1);
        if (name == "lacks") {
            limits.lacking.insert(value);
        } else {
            numbers[name] = std::stoll(value);
        }
    }
    limits.allocationBytes = numbers.at("allocation_bytes");
    limits.slots = numbers.at("slots");
    limits.count = numbers.at("count");
    limits.copyBytes = numbers.at("copy_bytes");
    limits.copyBlocks = numbers.at("copy_blocks");
    limits.copyPaddingBytes = numbers.at("copy_padding_bytes");
    limits.copyUbGap = numbers.at("copy_ub_gap");
    limits.copyGmGap = numbers.at("copy_gm_gap");
    limits.nddmaAxes = numbers.at("nddma_axes");
    limits.nddmaLoop = numbers.at("nddma_loop");
    limits.nddmaSource = numbers.at("nddma_source");
    limits.broadcastAxes = numbers.at("broadcast_axes");
    limits.broadcastRun = numbers.at("broadcast_run");
    if (numbers.at("block_bytes") != blockBytes) {
        GiveUp("the runtime models blocks of 32 bytes only");
    }
    machine.strict = numbers.at("strict") != 0;
    machine.rawPointers = numbers.at("raw_pointers") != 0;
}

void Serve(const char* library, const std::vector<std::string>& options) {
    // The kernel may print, so replies take a descriptor of their own, and its output goes where errors go.
    machine.replies = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    ReadOptions(options);
    ReserveGm();
    CatchSignals();
    void* handle = dlopen(library, RTLD_NOW);
    if (handle == nullptr) {
        GiveUp(dlerror());
    }
    machine.entry = reinterpret_cast<void (*)(uint8_t**)>(dlsym(handle, "brc_entry"));
    while (true) {
        if (ReadWord() == "run") {
            AnswerRun();
        } else {
            const int64_t tensor = ReadNumber();
            ShowWriter(tensor, ReadNumber());
        }
        std::fflush(machine.replies);
    }
}
}  // namespace
}  // namespace brc

int main(int count, char** arguments) { brc::Serve(arguments[1], {arguments + 2, arguments + count}); }
