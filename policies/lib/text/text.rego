# METADATA
# description: Wording that messages share.
package lib.text

# METADATA
# description: Writes ["tolerations", 0, "key"] as tolerations[0].key, and a key that holds a dot in brackets.
path(steps) := trim_prefix(concat("", [_step(step) | some step in steps]), ".")

_step(step) := sprintf("[%d]", [step]) if {
	is_number(step)
} else := sprintf("[%s]", [step]) if {
	contains(step, ".")
} else := sprintf(".%s", [step])

# METADATA
# description: Lists a set of names in order, and counts those after the third.
list(names) := concat(", ", sort(names)) if {
	count(names) <= 3
} else := sprintf("%s and %d more", [concat(", ", array.slice(sort(names), 0, 3)), count(names) - 3])

# METADATA
# description: Holds if the whole text matches the pattern, in which * stands for any characters.
like(pattern, value) if glob.match(replace(glob.quote_meta(pattern), `\*`, "*"), null, value)
