#include "app/editor/window/launch.h"

int main(int argc, char** argv) {
    return sw::editor::launch(argc, argv);
}
