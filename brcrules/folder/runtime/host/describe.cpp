// Prints the definitions that were linked in, as one line of JSON each.
#include <cstdio>
#include <cstdlib>

#include "brc_host.h"

void brc::NotModelled(const char* what)
{
    std::fprintf(stderr, "%s is not modelled\n", what);
    std::_Exit(1);
}

void brc::LogError(const char* /*file*/, int /*line*/, const char* /*format*/, ...) {}

namespace {

std::string Json(const std::string& text)
{
    std::string quoted = "\"";
    for (const unsigned char byte : text) {
        char escaped[8];
        std::snprintf(escaped, sizeof escaped, byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
        quoted += escaped;
    }
    return quoted + "\"";
}

std::string Json(bool flag) { return flag ? "true" : "false"; }
std::string Json(int64_t number) { return std::to_string(number); }
std::string Json(ge::DataType type) { return std::to_string(type); }

// As a string, since JSON has no infinity.
std::string Json(float number)
{
    char text[32];
    std::snprintf(text, sizeof text, "\"%.9g\"", number);
    return text;
}

std::string Json(const ops::OpParamDef& port);
std::string Json(const ops::OpAttrDef& attribute);
std::string Json(const ops::OpAICoreConfig& chip);

template <typename Items, typename = typename Items::value_type>
std::string Json(const Items& items)
{
    std::string text;
    for (const auto& item : items) {
        text += (text.empty() ? "" : ",") + Json(item);
    }
    return "[" + text + "]";
}

std::string Object(const std::map<std::string, std::string>& members)
{
    std::string text;
    for (const auto& [name, value] : members) {
        text += (text.empty() ? "" : ",") + Json(name) + ":" + value;
    }
    return "{" + text + "}";
}

std::string Json(const ops::OpParamDef& port)
{
    return Object({
        {"name", Json(port.name)},
        {"option", Json(static_cast<int64_t>(port.option))},
        {"types", Json(port.types)},
        {"crossed", Json(port.crossed)},
        {"follows", Json(port.follows)},
        {"value_depend", Json(port.valueDepend)},
        {"scalar", Json(port.scalar)},
        {"cleared", Json(port.cleared)},
    });
}

std::string Json(const ops::OpAttrDef& attribute)
{
    return Object({
        {"name", Json(attribute.name)},
        {"kind", Json(std::string(attribute.kind))},
        {"has_default", Json(attribute.hasDefault)},
        {"integers", Json(attribute.integers)},
        {"floats", Json(attribute.floats)},
        {"rows", Json(attribute.rows)},
        {"text", Json(attribute.text)},
    });
}

std::string Json(const ops::OpAICoreConfig& chip)
{
    std::map<std::string, std::string> extras;
    for (const auto& [key, value] : chip.extras) {
        extras[key] = Json(value);
    }
    return Object({
        {"soc", Json(chip.name)},
        {"inputs", Json(chip.inputs)},
        {"outputs", Json(chip.outputs)},
        {"extras", Object(extras)},
    });
}

} // namespace

int main()
{
    for (const ops::OpDef* definition : brc::Definitions()) {
        const std::string text = Object({
            {"name", Json(std::string(definition->core.type))},
            {"inputs", Json(definition->inputs)},
            {"outputs", Json(definition->outputs)},
            {"attributes", Json(definition->attributes)},
            {"chips", Json(definition->core.chips)},
        });
        std::printf("\ndefinition %s\n", text.c_str());
    }
    return 0;
}
