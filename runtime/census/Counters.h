// The named counters of deadbyte_count. They are summed here and sent in one
// go, so that counting in a loop is cheap.
#ifndef DEADBYTE_RUNTIME_CENSUS_COUNTERS_H
#define DEADBYTE_RUNTIME_CENSUS_COUNTERS_H

namespace deadbyte::census {

/// Sends what has been counted since the last call.
void sendCounters();
/// For a forked child, whose parent will send them.
void forgetCounters();

} // namespace deadbyte::census

#endif
