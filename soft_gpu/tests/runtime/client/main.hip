// A HIP client built from the real headers: `main SCENARIO [FILE]`.
#include <unistd.h>

#include <fstream>
#include <iterator>

#include "device.h"
#include "faults.h"
#include "memory.h"
#include "modules.h"
#include "streams.h"

int main(int argc, char **argv) {
    alarm(120);  // a scenario that hangs fails
    if (argc > 2) {
        std::ifstream file(argv[2], std::ios::binary);
        input_file.assign(std::istreambuf_iterator<char>(file), {});
    }
    scenarios.at(argv[1])();
    puts("PASS");
}
