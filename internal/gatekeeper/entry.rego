# The rule itself is the first of this template's libs. This module applies the constraint's waivers, and words each
# finding for someone who sees nothing but the message.
package podfit

import data.lib.podfit.rule

violation contains {"msg": _message(found), "details": _details(found)} if {
	not _waived
	parameters := object.remove(input.parameters, ["podfitWaivers"])
	some found in rule.violation with input.parameters as parameters
}

_metadata := input.review.object.metadata

default _name := ""

_name := _metadata.name if {
	_metadata.name != ""
} else := _metadata.generateName

_message(found) := regex.replace(sprintf("%s: %s. Fix: %s", [subject, trim_right(_text(found), "."), fix]), `\s+`, " ") if {
	details := _details(found)
	subject := trim_space(sprintf("%s/%s %v", [input.review.kind.kind, _name, object.get(details, "path", "")]))
	fix := [text | some text in [object.get(details, "fix", ""), _usual_fix]; is_string(text); text != ""][0]
}

_text(found) := found.msg if {
	is_string(found.msg)
} else := sprintf("%v", [found])

_details(found) := found.details if {
	is_object(found.details)
} else := {}

_waived if {
	some waiver in input.parameters.podfitWaivers
	some name in _names
	_like(waiver.object, sprintf("%s/%s", [input.review.kind.kind, name]))
	_like(object.get(waiver, "namespace", "*"), object.get(_metadata, "namespace", ""))
	not _ended(waiver)
}

_names contains _name

# In a manifest, an object whose name is yet to be generated goes by its prefix.
_names contains _metadata.generateName if startswith(_name, _metadata.generateName)

_like(pattern, text) if regex.match(sprintf(`^\Q%s\E$`, [replace(pattern, "*", `\E.*\Q`)]), text)

_ended(waiver) if time.format([time.now_ns(), "UTC", "2006-01-02"]) > waiver.until

_usual_fix := ""
