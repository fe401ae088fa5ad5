// z = x + y, with NumPy's broadcasting.
#include "register/op_def_registry.h"

namespace ops {

class BroadcastAdd : public OpDef {
public:
    explicit BroadcastAdd(const char* name) : OpDef(name)
    {
        const std::vector<ge::DataType> types = {ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_INT32,
                                                 ge::DT_BF16,    ge::DT_INT8,  ge::DT_INT64};
        const std::vector<ge::Format> formats(types.size(), ge::FORMAT_ND);
        Input("x").ParamType(REQUIRED).DataType(types).Format(formats).AutoContiguous();
        Input("y").ParamType(REQUIRED).DataType(types).Format(formats).AutoContiguous();
        Output("z").ParamType(REQUIRED).DataType(types).Format(formats);

        OpAICoreConfig config;
        config.DynamicCompileStaticFlag(true).DynamicRankSupportFlag(true).DynamicShapeSupportFlag(true);
        AICore().AddConfig("ascend950", config);
    }
};

OP_ADD(BroadcastAdd);

} // namespace ops
