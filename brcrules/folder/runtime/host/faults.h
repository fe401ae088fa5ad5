// Catches what goes wrong in a host, and reports it on the answer stream.
#pragma once

#include <cstdio>
#include <string>

namespace brc {

// The answers have a stream of their own, so that what a tiler prints cannot be taken for one.
extern std::FILE* answers;

// The first error that the tiler logged in this case, as `line file<tab>text`.
extern std::string firstError;

// What a worker exits with when its case hangs.
constexpr int kHangStatus = 99;

void CatchFaults();

// Begins a run of the host. It is a hang once it has used this much CPU time.
void StartWatch(long milliseconds);
void StopWatch();

} // namespace brc
