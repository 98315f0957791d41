#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

// All that differs between operating systems and that Qt does not cover. A port rewrites linux.cpp. What fails sets
// errno.
namespace sw::os {

/// The least of the machine's memory and of what this process, or its container, is allowed.
int64_t usableMemoryBytes();
/// Aligned to a cache line, and in large pages if it is large. Null if there is not enough.
std::shared_ptr<std::byte> allocate(size_t bytes);

/// For reading. Null if it fails.
std::shared_ptr<void> mapFile(std::FILE* file, size_t bytes);
bool flushToDisk(std::FILE* file);
bool isWritableFolder(const std::filesystem::path& folder);
/// A new folder for this user alone, which is removed with the last copy of the pointer. Null if it fails.
std::shared_ptr<const std::filesystem::path> makeTemporaryFolder();

/// Held until it is destroyed. Where the file system has no locks, everyone gets one at once.
using Lock = std::shared_ptr<void>;
/// Waits until no other process has it. The file exists only while the lock is held.
Lock lockAlone(const std::filesystem::path& file);
/// First calls `whenAlone` if no other process shares the lock.
Lock lockShared(const std::filesystem::path& folder, const std::function<void()>& whenAlone);

/// When the process is told to end, `tidy` runs on a thread of its own first. Call this before any thread is started.
void onInterrupt(std::function<void()> tidy);
/// Writing to a pipe that nobody reads then fails, and no longer ends the process.
void ignoreBrokenPipes();
bool isErrorOutputOnTerminal();

std::string processorName();
/// Null if either is not found. The library stays loaded.
void* findSymbol(const char* library, const char* symbol);

}  // namespace sw::os
