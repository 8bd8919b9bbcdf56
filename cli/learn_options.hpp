#pragma once

#include "cli/job.hpp"
#include "host/learning/study.hpp"
#include "io/inputs/subjects.hpp"

namespace metavox {

namespace options {
Options learning();
}

/// Refuses options that are for other methods than the one given.
void refuse_other_methods(const Arguments& arguments);

/// Options that are not given keep what `reading` has.
SubjectReading subject_reading(Job& job, SubjectReading reading);

learning::StudyOptions study_options(const Arguments& arguments, const Subjects& subjects);

}  // namespace metavox
