# som.R DATA SIDE EPOCHS: prints the minimum seconds to train and label over three runs, and the quantisation error.
library(kohonen)
arguments <- commandArgs(trailingOnly = TRUE)
data <- as.matrix(read.csv(arguments[1]))
side <- as.integer(arguments[2])
grid <- somgrid(side, side, "rectangular", neighbourhood.fct = "gaussian")
seconds <- Inf
for (attempt in 1:3) {
  set.seed(attempt)
  timing <- system.time(map <- som(data, grid, rlen = as.integer(arguments[3]), alpha = c(0.5, 0.005), radius = c(side / 2, 0)))
  seconds <- min(seconds, timing[["elapsed"]])
}
cat(seconds, mean(sqrt(rowSums((data - getCodes(map)[map$unit.classif, ])^2))))
