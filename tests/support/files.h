#ifndef ZKGATE_TESTS_SUPPORT_FILES_H_
#define ZKGATE_TESTS_SUPPORT_FILES_H_

#include <filesystem>
#include <string>

namespace zkgate::test {

// A new folder that is removed, with all in it, by the destructor.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::filesystem::path& path() const { return path_; }

  // Writes a file, making its parents, and returns its path.
  std::string Write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path path_;
};

// Empty if the file does not exist.
std::string ReadFile(const std::filesystem::path& path);

// The path of a program of this build, such as "zkgate".
std::string ProgramPath(const std::string& name);

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_SUPPORT_FILES_H_
