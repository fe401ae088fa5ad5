// The parts of include/host/definition.h that use containers.
#include "brc_host.h"

namespace ops {
namespace {

// A list, since the definition goes on using the references that it was given.
template <typename T>
T& Named(std::list<T>& all, const char* name)
{
    for (T& one : all) {
        if (one.name == name) {
            return one;
        }
    }
    all.emplace_back().name = name;
    return all.back();
}

} // namespace

OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& given)
{
    types = given;
    return *this;
}

OpParamDef& OpParamDef::Follow(const char* port, FollowType what)
{
    follows = what == FollowType::ALL || what == FollowType::DTYPE ? port : follows;
    return *this;
}

OpAttrDef& OpAttrDef::Bool(bool value) { return Bool().Keep(integers, {value ? 1 : 0}); }
OpAttrDef& OpAttrDef::Int(int64_t value) { return Int().Keep(integers, {value}); }
OpAttrDef& OpAttrDef::Float(float value) { return Float().Keep(floats, {value}); }
OpAttrDef& OpAttrDef::String(const char* value) { return String().Keep(text, std::string(value)); }
OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& all) { return ListInt().Keep(integers, all); }
OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& all) { return ListFloat().Keep(floats, all); }
OpAttrDef& OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& all) { return ListListInt().Keep(rows, all); }

OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& all)
{
    return ListBool().Keep(integers, {all.begin(), all.end()});
}

OpParamDef& OpPorts::Input(const char* name) { return Named(inputs, name); }
OpParamDef& OpPorts::Output(const char* name) { return Named(outputs, name); }

OpAICoreConfig::OpAICoreConfig() = default;
OpAICoreConfig::OpAICoreConfig(const char* /*soc*/) {}
OpAICoreConfig::OpAICoreConfig(const OpAICoreConfig& other) = default;
OpAICoreConfig& OpAICoreConfig::operator=(const OpAICoreConfig& other) = default;
OpAICoreConfig::~OpAICoreConfig() = default;

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value)
{
    extras[key] = value;
    return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config)
{
    (Named(chips, soc) = config).name = soc;
    return *this;
}

OpDef::OpDef(const char* type) { core.type = type; }
OpDef::~OpDef() = default;
OpAttrDef& OpDef::Attr(const char* name) { return Named(attributes, name); }

} // namespace ops

std::vector<const ops::OpDef*>& brc::Definitions()
{
    static std::vector<const ops::OpDef*> all;
    return all;
}

bool brc::Define(const ops::OpDef* definition)
{
    Definitions().push_back(definition);
    return true;
}
