
// ---- A driver for `brcrules conform --run` ----
//
// It answers each JSON line of standard input with the plan's fields, or with {"rejected": true} where there is no
// plan. With the argument --status, each answer also has the Result under the key "$$result".

namespace $namespace::driver {

// This part comes before the library's headers, whose macros could clash with the pack's names.
$tables

}  // namespace $namespace::driver

#include <charconv>
#include <iostream>
#include <string>
#include <vector>

namespace $namespace::driver {

struct Unreadable {
    std::string why;
};

struct Json {
    char kind = 0;     // '{', '[', '"', or 0 for a bare word
    std::string text;  // of a string or a word
    std::string key;   // within an object
    std::vector<Json> items;

    const Json* find(const std::string& name) const {
        const Json* found = nullptr;
        for (const Json& item : items) {
            if (item.key == name) found = item.kind == 0 && item.text == "null" ? nullptr : &item;
        }
        return found;
    }

    const std::vector<Json>& inside(char wanted, const char* why) const {
        if (kind != wanted) throw Unreadable{why};
        return items;
    }

    int64_t integer() const {
        int64_t value = 0;
        const char* end = text.data() + text.size();
        const auto read = std::from_chars(text.data(), end, value);
        if (kind != 0 || read.ec != std::errc{} || read.ptr != end || value == INT64_MIN) {
            throw Unreadable{"expected an integer of 64 bits"};
        }
        return value;
    }
};

class Reader {
public:
    explicit Reader(const std::string& source) : line(source), at(source.rfind("\xEF\xBB\xBF", 0) == 0 ? 3 : 0) {}

    bool done() {
        while (at < line.size() && (line[at] == ' ' || line[at] == '\t' || line[at] == '\r')) ++at;
        return at == line.size();
    }

    Json value(int depth = 0) {
        if (done() || depth > $nesting) throw Unreadable{"the line is not JSON"};
        Json json;
        if (take('"')) {
            json.kind = '"';
            json.text = string();
        } else if (line[at] == '[' || line[at] == '{') {
            json.kind = line[at++];
            const char close = json.kind == '[' ? ']' : '}';
            while (!take(close)) {
                if (!json.items.empty()) expect(',');
                std::string key;
                if (json.kind == '{') {
                    expect('"');
                    key = string();
                    expect(':');
                }
                json.items.push_back(value(depth + 1));
                json.items.back().key = key;
            }
        } else {
            json.text = line.substr(at, line.find_first_of(",]} \t\r", at) - at);
            if (json.text.empty()) throw Unreadable{"the line is not JSON"};
            at += json.text.size();
        }
        return json;
    }

private:
    const std::string& line;
    size_t at;

    bool take(char c) { return !done() && line[at] == c && ++at; }

    void expect(char c) {
        if (!take(c)) throw Unreadable{"the line is not JSON"};
    }

    char next() {
        if (at == line.size()) throw Unreadable{"a string does not end"};
        return line[at++];
    }

    // Only names are looked at, so an escape matters only if it is \u.
    std::string string() {
        std::string text;
        for (char c = next(); c != '"'; c = next()) {
            if (c != '\\') {
                text += c;
            } else if (next() == 'u') {
                text += character();
            } else {
                text += '?';
            }
        }
        return text;
    }

    unsigned hex() {
        const char digits[] = {next(), next(), next(), next()};
        unsigned code = 0;
        if (std::from_chars(digits, digits + 4, code, 16).ptr != digits + 4) throw Unreadable{"a bad \\u escape"};
        return code;
    }

    std::string character() {
        unsigned code = hex();
        if (code >> 10 == 0x36 && line.compare(at, 2, "\\u") == 0) {  // a surrogate pair
            at += 2;
            code = 0x10000 + ((code & 0x3FF) << 10) + (hex() & 0x3FF);
        }
        const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        std::string utf8(1, static_cast<char>(more == 0 ? code : (0xFF80u >> more) | (code >> 6 * more)));
        for (int k = more - 1; k >= 0; --k) utf8 += static_cast<char>(0x80 | ((code >> 6 * k) & 0x3F));
        return utf8;
    }
};

inline DType dtype_of(const Json& name) {
    for (size_t k = 0; k < std::size(kDTypes); ++k) {
        if (name.text == kDTypes[k]) return static_cast<DType>(k);
    }
    throw Unreadable{"unknown dtype `" + name.text + "`"};
}

inline Result plan(const Json& given, Tiling& tiling) {
    const Json *shapes = given.find("shapes"), *dtypes = given.find("dtypes"), *values = given.find("params");
    if (shapes == nullptr) throw Unreadable{"a case needs `shapes`"};
    const size_t count = shapes->inside('[', "`shapes` must be a list").size();
    const bool listed = dtypes != nullptr && dtypes->kind == '[';
    if (listed && dtypes->items.size() != 1 && dtypes->items.size() != count) {
        throw Unreadable{"give one dtype for all inputs, or one each"};
    }
    std::vector<std::vector<int64_t>> dims(count);
    std::vector<Input> inputs;
    for (size_t i = 0; i < count; ++i) {
        for (const Json& extent : shapes->items[i].inside('[', "a shape must be a list")) {
            dims[i].push_back(extent.integer());
        }
        const Json* dtype = listed ? &dtypes->items[i % dtypes->items.size()] : dtypes;
        inputs.push_back({dims[i].data(), dims[i].size(), dtype != nullptr ? dtype_of(*dtype) : DType::$default_dtype});
    }
    Params params;
    if (values != nullptr) {
        for (const Json& value : values->inside('{', "`params` must be an object")) {
            const bool word = value.kind == 0 && (value.text == "true" || value.text == "false");
            if (!set_param(params, value.key, word ? int64_t{value.text == "true"} : value.integer())) {
                throw Unreadable{"the pack has no parameter `" + value.key + "` that takes this value"};
            }
        }
    }
    return tile(inputs.data(), count, params, tiling);
}

struct Answer {
    std::string members;

    template <class T>
    static std::string json(const T& value) {
        if constexpr (std::is_same_v<T, bool>) {
            return value ? "true" : "false";
        } else if constexpr (std::is_enum_v<T>) {
            return kNames[static_cast<size_t>(value)];
        } else if constexpr (std::is_integral_v<T>) {
            return std::to_string(value);
        } else {
            std::string items;
            for (const auto& item : value) items += (items.empty() ? "" : ", ") + json(item);
            return "[" + items + "]";
        }
    }

    static std::string quoted(const std::string& text) {
        std::string escaped;
        for (const char c : text) {
            const bool plain = static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\';
            const char* hex = "0123456789abcdef";
            escaped += plain ? std::string(1, c) : std::string("\\u00") + hex[c >> 4] + hex[c & 15];
        }
        return '"' + escaped + '"';
    }

    void add(const char* name, const std::string& value) {
        members += (members.empty() ? "" : ", ") + quoted(name) + ": " + value;
    }

    template <class T>
    void field(const char* name, const T& value) { add(name, json(value)); }
};

inline int serve(bool with_status) {
    const char* const statuses[] = {
        "kOk", "kBrokenAssumption", "kRejected", "kNoBroadcast", "kBadInput", "kTooLarge", "kError"};
    std::string line;
    for (size_t number = 1; std::getline(std::cin, line); ++number) {
        Reader reader(line);
        if (reader.done()) continue;
        Tiling tiling{};
        Result result{Status::kBadInput, "", "the case cannot be read"};
        try {
            const Json given = reader.value();
            if (!reader.done()) throw Unreadable{"the line is not JSON"};
            result = plan(given, tiling);
        } catch (const Unreadable& error) {
            std::cerr << "line " << number << ": " << error.why << '\n';
        }
        Answer answer;
        if (result.has_plan()) {
            write_fields(tiling, answer);
        } else {
            answer.field("rejected", true);
        }
        if (with_status) {
            Answer inner;
            inner.add("status", Answer::quoted(statuses[static_cast<int>(result.status)]));
            inner.add("name", Answer::quoted(result.name));
            inner.add("reason", Answer::quoted(result.reason));
            inner.add("assumption", result.assumption != nullptr ? Answer::quoted(result.assumption) : "null");
            answer.add("$$result", "{" + inner.members + "}");
        }
        std::cout << '{' << answer.members << '}' << std::endl;
    }
    return std::cout ? 0 : 2;
}

}  // namespace $namespace::driver

int main(int argc, char** argv) {
    const bool with_status = argc == 2 && std::string(argv[1]) == "--status";
    if (argc > 1 && !with_status) {
        std::cerr << "usage: " << argv[0] << " [--status] < cases.jsonl\n";
        return 2;
    }
    return $namespace::driver::serve(with_status);
}
