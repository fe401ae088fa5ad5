// What nearly every production tiler starts with.
#pragma once

#include "../brc_host.h"

namespace Ops::Base {

// A template, so that it gives way to the one that atvoss defines.
template <typename = void>
const gert::Shape& EnsureNotScalar(const gert::Shape& shape)
{
    static const gert::Shape one = {1};
    return shape.IsScalar() ? one : shape;
}

// Whether the chip computes in vector registers, as the 950 does.
template <typename Context>
bool IsRegbaseSocVersion(const Context* context)
{
    const NpuArch arch = context->GetPlatformInfo()->arch;
    return arch == NpuArch::DAV_3510 || arch == NpuArch::DAV_5102;
}

} // namespace Ops::Base
