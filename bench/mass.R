# Prints the seconds and the stress of MASS::sammon on a table, from its principal components.
table <- as.matrix(read.csv(commandArgs(trailingOnly = TRUE)[1]))
start <- prcomp(table)$x[, 1:2]
seconds <- system.time(fit <- MASS::sammon(dist(table), y = start, trace = FALSE))[["elapsed"]]
cat(seconds, fit$stress, "\n")
