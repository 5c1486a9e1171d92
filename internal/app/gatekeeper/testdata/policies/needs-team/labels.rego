package lib.labels

has(obj, key) if obj.metadata.labels[key]
