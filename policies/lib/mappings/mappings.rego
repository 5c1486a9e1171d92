# METADATA
# description: Where custom resources keep their pods. podfit fills the table when it loads this module.
package lib.mappings

# METADATA
# description: The mappings by API group and kind, each as JSON text in which a path is a list of keys.
custom := {}
