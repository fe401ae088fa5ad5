// The stand-in for the Ascend C kernel API. It is included before every kernel, and every CANN header is empty.
//
// The calls here only erase their types and pass on to namespace `brc`, which runtime/kernel/ implements and which is
// built once. <cmath> stays out, because kernels take its names for their own.
#ifndef BRC_KERNEL_H
#define BRC_KERNEL_H

#include "broadcast.h"
#include "copies.h"
#include "extremes.h"
#include "language.h"
#include "numbers.h"
#include "operators.h"
#include "pipes.h"
#include "rearranging.h"
#include "reductions.h"
#include "register_moves.h"
#include "registers.h"
#include "scalars.h"
#include "selecting.h"
#include "system.h"
#include "tensors.h"
#include "threads.h"
#include "tiling.h"
#include "vectors.h"

#endif
