int peek(const int *);
int peek(const int *Cell) { return *Cell; }
