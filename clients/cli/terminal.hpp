// Text for people.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace fc::cli {

// A mistake on the command line: exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Control characters as \xNN, so that outside text can neither forge a line nor drive the terminal.
std::string inert(std::string_view text);

// One inert line on standard error, after the program's name.
void say(std::string_view message);

using Row = std::vector<std::string>;

// Inert cells in aligned columns, under a heading. Empty if there are no rows.
std::string table(const Row& heading, std::vector<Row> rows);

}  // namespace fc::cli
