// What is known about a counted object, ready for the writers to show.
#ifndef DEADBYTE_TOOLS_REPORT_REFSTORY_H
#define DEADBYTE_TOOLS_REPORT_REFSTORY_H

#include "tools/report/Frame.h"
#include <optional>

namespace deadbyte {

struct RefStory {
  /// Shown as "suspect: REASON, at FILE:LINE".
  struct Suspect {
    std::string Reason;
    const Frame *At = nullptr;
  };
  /// One step in the plot of the count over time.
  struct Point {
    int64_t Count = 0; ///< After the step.
    std::string Label;
    bool IsSuspect = false;
    uint64_t HiddenBefore = 0; ///< Steps since the last that were not kept.
  };
  /// The balance tree: calls, outermost first, with the totals below each.
  struct Call {
    std::string Label;
    uint64_t Taken = 0;
    uint64_t Dropped = 0;
    bool IsSuspect = false;
    std::vector<Call> Callees;
  };
  /// An object of a cycle, and its reference to the next; the last one's is to
  /// the first.
  struct Link {
    std::string Object;
    std::string Edge;
  };

  /// Lines of plain text, not indented; the first is the heading, such as
  /// "references (obj): 5002 taken, 5002 dropped".
  std::vector<std::string> History;
  std::vector<Suspect> Suspects; ///< Likeliest first.
  std::string Caveat;            ///< A line after the suspects, if any.
  std::vector<Point> Plot;
  std::vector<Call> Tree;
  std::vector<Link> Cycle;
};

} // namespace deadbyte

#endif
