// A queue of objects that hold their own links, in members Next and Previous.
#ifndef DEADBYTE_RUNTIME_HEAP_LIST_H
#define DEADBYTE_RUNTIME_HEAP_LIST_H

namespace deadbyte {

template <typename T> class List {
public:
  T *front() const { return Front; }
  T *back() const { return Back; }

  void pushBack(T &Added) {
    Added.Next = nullptr;
    Added.Previous = Back;
    (Back ? Back->Next : Front) = &Added;
    Back = &Added;
  }
  void remove(T &Removed) {
    (Removed.Previous ? Removed.Previous->Next : Front) = Removed.Next;
    (Removed.Next ? Removed.Next->Previous : Back) = Removed.Previous;
  }
  /// Null when the list is empty.
  T *popFront() {
    T *Removed = Front;
    if (Removed)
      remove(*Removed);
    return Removed;
  }

private:
  T *Front = nullptr;
  T *Back = nullptr;
};

} // namespace deadbyte

#endif
