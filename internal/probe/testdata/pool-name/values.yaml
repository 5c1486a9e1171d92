pool: ""
