// z = x + y, where x and y broadcast.
#include "register/op_def_registry.h"

namespace ops {

class RowAdd : public OpDef {
public:
    explicit RowAdd(const char* name) : OpDef(name)
    {
        const std::vector<ge::DataType> types = {ge::DT_FLOAT16, ge::DT_FLOAT};
        const std::vector<ge::Format> formats = {ge::FORMAT_ND, ge::FORMAT_ND};
        Input("x").ParamType(REQUIRED).DataType(types).Format(formats);
        Input("y").ParamType(REQUIRED).DataType(types).Format(formats);
        Output("z").ParamType(REQUIRED).DataType(types).Format(formats);
        AICore().AddConfig("ascend910b");
    }
};

OP_ADD(RowAdd);

} // namespace ops
