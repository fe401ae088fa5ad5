// z = x + alpha * y, element by element.
#include "register/op_def_registry.h"

namespace ops {

class ScaledAdd : public OpDef {
public:
    explicit ScaledAdd(const char* name) : OpDef(name)
    {
        const std::vector<ge::DataType> types = {ge::DT_FLOAT16, ge::DT_FLOAT};
        const std::vector<ge::Format> formats = {ge::FORMAT_ND, ge::FORMAT_ND};
        Input("x").ParamType(REQUIRED).DataType(types).Format(formats);
        Input("y").ParamType(REQUIRED).DataType(types).Format(formats);
        Output("z").ParamType(REQUIRED).DataType(types).Format(formats);
        Attr("alpha").AttrType(OPTIONAL).Float(0.5F);
        AICore().AddConfig("ascend910b");
    }
};

OP_ADD(ScaledAdd);

} // namespace ops
