# METADATA
# description: Where custom resources keep their pods. podfit replaces this module with one made from the mappings in force.
package lib.mappings

# METADATA
# description: The mappings by API group and kind, with each path split into its keys.
custom := {}
