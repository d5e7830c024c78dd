inline int inListedFile(int *P) { return *P; }
