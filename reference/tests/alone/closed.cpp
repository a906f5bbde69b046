// Linked with every object of spec/ and nothing else, which fails if one needs a symbol from
// outside.
int main() { return 0; }
