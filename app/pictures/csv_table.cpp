#include "app/pictures/csv_table.h"

#include <QRegularExpression>
#include <QTextStream>
#include <algorithm>
#include <charconv>

#include "core/io/files.h"

namespace sw {
namespace {

struct CsvRow {
    /// In the file, from 1.
    int64_t line = 0;
    std::vector<std::string> cells;
};

/// The one that the file declares, or else the first of these that it has outside quotes.
char delimiterOf(std::string_view& text) {
    if (text.starts_with("sep=") && text.size() > 4) {
        const char declared = text[4];
        text.remove_prefix(5);
        return declared;
    }
    std::string unquoted;
    for (bool quoted = false; const char c : text.substr(0, 1 << 16)) {
        quoted = quoted != (c == '"');
        if (!quoted) unquoted += c;
    }
    for (const char delimiter : {'\t', ';', ','})
        if (unquoted.find(delimiter) != std::string::npos) return delimiter;
    return ' ';
}

std::vector<CsvRow> splitCsv(std::string_view text, char delimiter) {
    std::vector<CsvRow> rows{{1, {""}}};
    bool quoted = false;
    for (size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        std::vector<std::string>& cells = rows.back().cells;
        if (c == '"') {
            quoted = !quoted;
        } else if (!quoted && (c == '\n' || c == '\r')) {
            at += text.substr(at).starts_with("\r\n") ? 1 : 0;
            rows.push_back({rows.back().line + 1, {""}});
        } else if (!quoted && c == delimiter) {
            if (delimiter != ' ' || !cells.back().empty()) cells.emplace_back();
        } else if (c != ' ' || !cells.back().empty()) {
            cells.back() += c;
        }
    }
    // Spreadsheets also save the empty cells that were once used.
    for (CsvRow& row : rows) {
        for (std::string& cell : row.cells) cell.erase(cell.find_last_not_of(' ') + 1);
        while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    }
    // NumPy writes its header as a comment. Without the space, it may be a spreadsheet's "#DIV/0!".
    if (!rows[0].cells.empty() && (rows[0].cells[0] + ' ').starts_with("# ")) rows.erase(rows.begin());
    while (!rows.empty() && rows.back().cells.empty()) rows.pop_back();
    rows.erase(rows.begin(), std::ranges::find_if(rows, [](const CsvRow& row) { return !row.cells.empty(); }));
    return rows;
}

std::optional<Number> numberIn(std::string cell, bool hasDecimalCommas) {
    if (cell == "TRUE" || cell == "True" || cell == "true") return 1;
    if (cell == "FALSE" || cell == "False" || cell == "false") return 0;
    if (hasDecimalCommas && cell.find('.') != std::string::npos) return std::nullopt;
    if (hasDecimalCommas) std::ranges::replace(cell, ',', '.');
    const char* start = cell.data() + (cell.starts_with('+') ? 1 : 0);
    const char* end = cell.data() + cell.size();
    const auto readsAll = [&](auto& number) {
        const auto [stop, failure] = std::from_chars(start, end, number);
        return stop == end && failure == std::errc();
    };
    if (int64_t whole = 0; readsAll(whole)) return whole;
    if (double real = 0; readsAll(real)) return real;
    return std::nullopt;
}

/// Whether commas within cells mark decimals. Where each of them could as well group thousands, nothing tells.
bool usesDecimalCommas(const std::vector<CsvRow>& rows, char delimiter, const std::filesystem::path& path) {
    static const QRegularExpression grouped(R"(^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$)");
    const std::string* doubtful = nullptr;
    for (const CsvRow& row : rows) {
        for (const std::string& cell : row.cells) {
            if (cell.find(',') == std::string::npos) continue;
            const bool couldGroup = grouped.match(QString::fromStdString(cell)).hasMatch();
            // Semicolons are what spreadsheets turn to where the comma is taken.
            if (numberIn(cell, true) && (!couldGroup || delimiter == ';')) return true;
            if (couldGroup && !doubtful) doubtful = &cell;
        }
    }
    if (doubtful)
        throw fileError(path, "has {}, whose comma may group thousands. Save it without such separators",
                        quote(*doubtful));
    return false;
}

}  // namespace

Tensor readCsv(const std::filesystem::path& path, std::vector<std::string>& notes) {
    // Each cell takes far more as a text of its own than in the file.
    requireAtMost(path, memoryLimit() / 32, "with this much memory a CSV file");
    const std::string decoded = QTextStream(QByteArray::fromStdString(readFile(path))).readAll().toStdString();
    std::string_view text = decoded;
    const char delimiter = delimiterOf(text);
    std::vector<CsvRow> rows = splitCsv(text, delimiter);
    const bool hasDecimalCommas = usesDecimalCommas(rows, delimiter, path);
    const auto isNumber = [&](const std::string& cell) { return numberIn(cell, hasDecimalCommas).has_value(); };

    // pandas leaves the corner empty above its column of row labels.
    const bool hasLabels = rows.size() > 1 && rows[0].cells.size() > 1 && rows[0].cells[0].empty();
    if (hasLabels || (rows.size() > 1 && std::ranges::none_of(rows[0].cells, isNumber))) {
        notes.push_back(fmt::format("the first row{} of {} {} taken for names", hasLabels ? " and column" : "",
                                    quote(path.string()), hasLabels ? "were" : "was"));
        rows.erase(rows.begin());
    }
    if (rows.empty()) throw fileError(path, "holds no numbers");

    const size_t first = hasLabels ? 1 : 0;
    const size_t width =
        std::ranges::max_element(rows, {}, [](const CsvRow& row) { return row.cells.size(); })->cells.size();
    std::vector<Number> numbers;
    for (const CsvRow& row : rows) {
        for (size_t column = first; column < width; ++column) {
            const std::string cell = column < row.cells.size() ? row.cells[column] : "";
            const std::optional<Number> number = numberIn(cell, hasDecimalCommas);
            if (!number)
                throw fileError(path, "has {} in row {}, column {}, where a number must be{}",
                                cell.empty() ? "nothing" : toBriefJson(cell), row.line, column + 1,
                                hasDecimalCommas ? ", with a decimal comma like the others" : "");
            numbers.push_back(*number);
        }
    }
    return Tensor::of(std::ranges::any_of(numbers, &Number::isReal) ? DType::Float64 : DType::Int64,
                      {std::ssize(rows), static_cast<int64_t>(width - first)}, numbers);
}

}  // namespace sw
