// An operator's definition. It records what it is told: ports, dtypes, attributes and chips.
// What uses a container is in runtime/host/definition.cpp. Here it would add 0.3 s to every compile of every source.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "registry.h"
#include "types.h"

// A setting that changes nothing here. It accepts whatever CANN's does.
#define BRC_IGNORED(name, ...)     \
    auto& name(__VA_ARGS__)        \
    {                              \
        return *this;              \
    }

namespace optiling {
using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);

// Which calls an operator supports is the graph's business, so a function that says so is never asked.
struct OpCheckFuncHelper {
    OpCheckFuncHelper(const char* /*kind*/, const char* /*op*/, OP_CHECK_FUNC /*check*/) {}
};
} // namespace optiling

#define FUNC_CHECK_SUPPORTED "check_supported"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class InitValueType { INIT_VALUE_UINT64_T };
enum class FormatCheckOption { DEFAULT, STRICT };

class OpParamDef {
public:
    OpParamDef& ParamType(Option given)
    {
        option = given;
        return *this;
    }

    // One dtype for each combination.
    OpParamDef& DataType(const std::vector<ge::DataType>& given);

    // Each of these dtypes, with each combination of the other ports.
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& given)
    {
        crossed = true;
        return DataType(given);
    }

    OpParamDef& Follow(const char* port, FollowType what = FollowType::ALL);

    OpParamDef& ValueDepend(Option given, DependScope /*scope*/ = DependScope::ALL)
    {
        valueDepend = given != IGNORE;
        return *this;
    }

    OpParamDef& Scalar()
    {
        scalar = true;
        return *this;
    }

    template <typename... Arguments>
    OpParamDef& InitValue(Arguments&&... /*arguments*/)
    {
        cleared = true;
        return *this;
    }

    OpParamDef& ScalarList() { return Scalar(); }
    BRC_IGNORED(Format, const std::vector<ge::Format>&)
    BRC_IGNORED(FormatList, const std::vector<ge::Format>&)
    BRC_IGNORED(UnknownShapeFormat, const std::vector<ge::Format>&)
    BRC_IGNORED(FormatForBinQuery, const std::vector<ge::Format>&)
    BRC_IGNORED(DataTypeForBinQuery, const std::vector<ge::DataType>&)
    BRC_IGNORED(To, ge::DataType)
    BRC_IGNORED(To, const char*)
    BRC_IGNORED(Version, uint32_t)
    BRC_IGNORED(Comment, const char*)
    BRC_IGNORED(AutoContiguous, )
    BRC_IGNORED(IgnoreContiguous, )
    BRC_IGNORED(OutputShapeDependOnCompute, )

    std::string name;
    std::string follows;
    std::vector<ge::DataType> types;
    Option option = REQUIRED;
    bool crossed = false;
    bool valueDepend = false;
    bool scalar = false;
    bool cleared = false;
};

class OpAttrDef {
public:
    OpAttrDef& Bool() { return Declare("bool"); }
    OpAttrDef& Int() { return Declare("int"); }
    OpAttrDef& Float() { return Declare("float"); }
    OpAttrDef& String() { return Declare("string"); }
    OpAttrDef& ListBool() { return Declare("list_bool"); }
    OpAttrDef& ListInt() { return Declare("list_int"); }
    OpAttrDef& ListFloat() { return Declare("list_float"); }
    OpAttrDef& ListListInt() { return Declare("list_list_int"); }
    OpAttrDef& Bool(bool value);
    OpAttrDef& Int(int64_t value);
    OpAttrDef& Float(float value);
    OpAttrDef& String(const char* value);
    OpAttrDef& ListBool(const std::vector<bool>& all);
    OpAttrDef& ListInt(const std::vector<int64_t>& all);
    OpAttrDef& ListFloat(const std::vector<float>& all);
    OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& all);
    BRC_IGNORED(AttrType, Option)
    BRC_IGNORED(Version, uint32_t)
    BRC_IGNORED(Comment, const char*)

    std::string name;
    const char* kind = "int";
    bool hasDefault = false;
    std::vector<int64_t> integers;
    std::vector<float> floats;
    std::vector<std::vector<int64_t>> rows;
    std::string text;

private:
    OpAttrDef& Declare(const char* given)
    {
        kind = given;
        return *this;
    }

    template <typename T>
    OpAttrDef& Keep(T& slot, const T& value)
    {
        slot = value;
        hasDefault = true;
        return *this;
    }
};

class OpPorts {
public:
    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);

    std::list<OpParamDef> inputs;
    std::list<OpParamDef> outputs;
};

// A chip's ports replace the operator's ports of the same names.
class OpAICoreConfig : public OpPorts {
public:
    OpAICoreConfig();
    explicit OpAICoreConfig(const char* soc);
    OpAICoreConfig(const OpAICoreConfig& other);
    OpAICoreConfig& operator=(const OpAICoreConfig& other);
    ~OpAICoreConfig();

    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);

    BRC_IGNORED(DynamicCompileStaticFlag, bool)
    BRC_IGNORED(DynamicFormatFlag, bool)
    BRC_IGNORED(DynamicRankSupportFlag, bool)
    BRC_IGNORED(DynamicShapeSupportFlag, bool)
    BRC_IGNORED(NeedCheckSupportFlag, bool)
    BRC_IGNORED(PrecisionReduceFlag, bool)

    std::string name;
    std::map<std::string, std::string> extras;
};

class OpAICoreDef {
public:
    OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config = {});

    OpAICoreDef& SetTiling(brc::TilingFunction function)
    {
        brc::Registry().Of(type).tiling = function;
        return *this;
    }

    BRC_IGNORED(SetCheckSupport, optiling::OP_CHECK_FUNC)
    optiling::OP_CHECK_FUNC GetCheckSupport() const { return nullptr; }
    BRC_IGNORED(SetOpSelectFormat, optiling::OP_CHECK_FUNC)
    BRC_IGNORED(LaunchWithZeroEleOutputTensors, bool)

    const char* type = "";
    std::list<OpAICoreConfig> chips;
};

class OpDef : public OpPorts {
public:
    explicit OpDef(const char* type);
    ~OpDef();

    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return core; }

    OpDef& SetInferShape(brc::InferShapeFunction function)
    {
        brc::Registry().Of(core.type).inferShape = function;
        return *this;
    }

    BRC_IGNORED(SetInferDataType, gert::OpImplKernelRegistry::InferDataTypeKernelFunc)
    BRC_IGNORED(SetInferShapeRange, gert::OpImplKernelRegistry::InferShapeRangeKernelFunc)
    BRC_IGNORED(FormatMatchMode, FormatCheckOption)
    BRC_IGNORED(EnableFallBack, )

    std::list<OpAttrDef> attributes;
    OpAICoreDef core;
};

} // namespace ops

namespace brc {

std::vector<const ops::OpDef*>& Definitions();
bool Define(const ops::OpDef* definition);

} // namespace brc

// NOLINTNEXTLINE(bugprone-macro-parentheses): `Op` is a type.
#define OP_ADD(Op, ...) static const bool brcDefined##Op = ::brc::Define(new Op(#Op))
