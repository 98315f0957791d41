#pragma once

namespace sw::editor {

/// The whole program, from its command line to its exit status.
int launch(int argc, char** argv);

}  // namespace sw::editor
