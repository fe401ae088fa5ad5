broadcast: true
# The guide warns that a Broadcast between equal shapes gives NaN, and its kernels never touch a tensor's padding.
strict: true
golden: numpy:add
