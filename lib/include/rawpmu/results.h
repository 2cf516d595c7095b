/* SPDX-License-Identifier: MIT */
/* A suite's results, as a table and as JSON. Include <rawpmu/bench.h>, not this. */
#ifndef RAWPMU_RESULTS_H
#define RAWPMU_RESULTS_H

#include "case.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <locale>
#include <sstream>
#include <string>
#include <vector>

/* clang-format off */
namespace rawpmu_private_ {

typedef std::vector<std::string> strings;

struct row {
	std::string name, error, backend;
	int repetition;
	uint64_t copies, runs, discarded;
	std::vector<rawpmu_figure_> figures; /* the time first; none after an error */
	strings caveats;
};

/* Adds @line unless it is there, and returns its number, from 1. */
inline size_t add_line(strings &lines, const std::string &line)
{
	size_t at = static_cast<size_t>(std::find(lines.begin(), lines.end(), line) - lines.begin());

	if (at == lines.size())
		lines.push_back(line);
	return at + 1;
}

inline void add_lines(strings &lines, const char *text)
{
	std::istringstream stream(text);

	for (std::string line; std::getline(stream, line);)
		add_line(lines, line);
}

/* The decimal point is '.' under any locale. */
inline std::string decimal(double value, int places)
{
	std::ostringstream text;

	text.imbue(std::locale::classic());
	text.precision(places);
	text << std::fixed << (value < 0 && value > -0.005 && places <= 2 ? 0 : value);
	return text.str();
}

/* Prints each row when it is measured, so that a crash loses none, and the notes at the end. */
class table {
public:
	void fit(const std::string &name) { width_ = std::max(width_, name.size()); }

	void print(const row &r)
	{
		strings headings = { "ns", "median", "mean", "spread", "runs", "copies" }, cells;
		std::string marks;

		if (r.figures.empty()) {
			put(pad(r.name) + "  error: " + r.error);
			return;
		}
		cells = { figure(r.figures[0].typical), figure(r.figures[0].median),
			  figure(r.figures[0].mean), figure(r.figures[0].spread),
			  std::to_string(r.runs), std::to_string(r.copies) };
		for (size_t i = 1; i < r.figures.size(); i++) {
			headings.push_back(r.figures[i].name);
			cells.push_back(figure(r.figures[i].typical));
		}
		for (const std::string &caveat : r.caveats)
			marks += " [" + std::to_string(add_line(footnotes_, caveat)) + "]";
		if (line("benchmark", headings, headings) != heading_)
			put(heading_ = line("benchmark", headings, headings));
		put(line(r.name, cells, headings) + marks);
	}

	void print_notes(const strings &notes) const
	{
		if (!footnotes_.empty() || !notes.empty())
			put("");
		for (size_t i = 0; i < footnotes_.size(); i++)
			put("[" + std::to_string(i + 1) + "] " + footnotes_[i]);
		for (const std::string &note : notes)
			put("Note: " + note);
	}

private:
	static std::string figure(double value) { return decimal(value, value < 1000 ? 2 : 0); }

	/* No name or message may drive the terminal. */
	static void put(std::string text)
	{
		std::replace_if(text.begin(), text.end(),
				[](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
		std::puts(text.c_str());
		std::fflush(stdout);
	}

	std::string pad(const std::string &name) const
	{
		return name + std::string(width_ - std::min(width_, name.size()), ' ');
	}

	std::string line(const std::string &name, const strings &cells, const strings &headings) const
	{
		std::string text = pad(name);

		for (size_t i = 0; i < cells.size(); i++) {
			size_t width = std::max({ size_t(8), headings[i].size(), cells[i].size() });

			text += std::string(2 + width - cells[i].size(), ' ') + cells[i];
		}
		return text;
	}

	size_t width_ = 24;
	std::string heading_;
	strings footnotes_;
};

/* The length of the well-formed UTF-8 character of several bytes at @text, or 0. */
inline size_t utf8_length(const unsigned char *text)
{
	unsigned int lead = text[0], length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
	unsigned int low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
	unsigned int high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

	for (unsigned int i = 1; i < length; i++, low = 0x80, high = 0xbf)
		if (text[i] < low || text[i] > high)
			return 0;
	return lead >= 0xc2 && lead <= 0xf4 ? length : 0;
}

/* A byte that is not UTF-8 is taken as Latin-1. */
inline std::string json_string(const std::string &text)
{
	std::string out = "\"";

	for (size_t i = 0; i < text.size();) {
		const unsigned char *at = reinterpret_cast<const unsigned char *>(text.c_str()) + i;
		size_t length = *at < 0x80 ? *at >= ' ' && *at != '"' && *at != '\\' : utf8_length(at);
		char escape[8];

		std::snprintf(escape, sizeof(escape), "\\u%04x", *at);
		out += length ? text.substr(i, length) : escape;
		i += length ? length : 1;
	}
	return out + '"';
}

inline std::string json_strings(const strings &lines)
{
	std::string out;

	for (const std::string &line : lines)
		out += (out.empty() ? "" : ", ") + json_string(line);
	return "[" + out + "]";
}

inline std::string json_row(const row &r, int repetitions)
{
	std::string out = "{\"name\": " + json_string(r.name);
	auto add = [&](const std::string &key, const std::string &value) {
		out += ", " + json_string(key) + ": " + value;
	};

	if (r.figures.empty()) {
		add("error_message", json_string(r.error));
		return out + "}";
	}
	add("run_name", json_string(r.name));
	add("run_type", "\"iteration\"");
	add("repetitions", std::to_string(repetitions));
	add("repetition_index", std::to_string(r.repetition));
	add("threads", "1");
	add("iterations", std::to_string(r.runs * r.copies));
	/* The tools take logarithms, and an empty body can read just below 0. */
	for (const char *key : { "real_time", "cpu_time" })
		add(key, decimal(std::max(r.figures[0].typical, 0.0), 6));
	add("time_unit", "\"ns\"");
	add("median", decimal(r.figures[0].median, 6));
	add("mean", decimal(r.figures[0].mean, 6));
	add("spread", decimal(r.figures[0].spread, 6));
	add("runs", std::to_string(r.runs));
	add("copies", std::to_string(r.copies));
	add("discarded", std::to_string(r.discarded));
	add("backend", json_string(r.backend));
	add("caveats", json_strings(r.caveats));
	for (size_t i = 1; i < r.figures.size(); i++)
		add(r.figures[i].name, decimal(r.figures[i].typical, 6));
	return out + "}";
}

/* Google Benchmark's format. Its tools need a time in each entry, so errors are listed apart. */
inline std::string json_document(const std::string &program, const std::vector<row> &rows,
				 int repetitions, const strings &notes)
{
	std::string measured, failed;

	for (const row &r : rows) {
		std::string &list = r.figures.empty() ? failed : measured;

		list += (list.empty() ? "\n    " : ",\n    ") + json_row(r, repetitions);
	}
	return "{\n  \"context\": {\"executable\": " + json_string(program) +
	       ", \"rawpmu_version\": " + json_string(rawpmu_version()) +
	       ", \"notes\": " + json_strings(notes) + "},\n  \"benchmarks\": [" + measured +
	       "],\n  \"errors\": [" + failed + "]\n}\n";
}

} /* namespace rawpmu_private_ */
/* clang-format on */

#endif
