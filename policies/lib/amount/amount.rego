# METADATA
# description: Fields that take a number or a percentage.
package lib.amount

# METADATA
# description: The amount out of a total, rounded down as a Deployment's maxUnavailable is.
down(value, total) := value if {
	is_number(value)
} else := floor((_percent(value) * total) / 100)

# METADATA
# description: The amount out of a total, rounded up as maxSurge and both fields of a PodDisruptionBudget are.
up(value, total) := value if {
	is_number(value)
} else := ceil((_percent(value) * total) / 100)

_percent(value) := to_number(regex.find_all_string_submatch_n(`^0*(\d+)%$`, value, 1)[0][1])
