#pragma once
// The options that say how inputs become the rows of a matrix.

#include "cli/job.hpp"
#include "io/results/saved_factors.hpp"

namespace metavox {

namespace options {

/// The files, which may also be a matrix or images, and what completes them.
Options rows();

/// --fwhm and --weights.
Options blur();

/// --vocabulary, and those that make a bag of words.
Options words();

Option vocabulary();
Option memory();

}  // namespace options

Blur blur_of(const Arguments& arguments);
WordChoice word_choice(Job& job);

/// Studies are the rows wherever words count.
Choice by_study(const Job& job);

/// Throws if the bag has no word.
void require_words(const Bag& bag);

/// A sentence for the methods paragraph.
std::string describe(const Bag& bag, const WordChoice& choice);

}  // namespace metavox
