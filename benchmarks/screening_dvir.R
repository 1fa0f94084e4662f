# Writes each data set of dvir as an incident below the folder given, and prints its name, the processor
# seconds of dviSolve, and the matches that dviSolve is sure of.
suppressMessages({library(pedtools); library(dvir)})

write_profiles <- function(people, path, with_sex = FALSE) {
  calls <- getGenotypes(people, ids = typedMembers(people))
  calls[calls == "-/-"] <- ""
  table <- data.frame(Sample = rownames(calls), gsub("-", "F", calls), check.names = FALSE)
  if (with_sex) table$AMEL <- c("", "X/Y", "X/X")[getSex(people, table$Sample) + 1]
  write.csv(table, path, row.names = FALSE)
}

write_incident <- function(data, folder) {
  dir.create(folder, recursive = TRUE, showWarnings = FALSE)
  families <- if (is.ped(data$am)) list(data$am) else data$am
  write_profiles(data$pm, file.path(folder, "victims.csv"), with_sex = TRUE)
  write_profiles(families, file.path(folder, "references.csv"))
  rows <- Map(function(x, i) data.frame(
    family = paste0("F", i), id = x$ID, father = c("", x$ID)[x$FIDX + 1], mother = c("", x$ID)[x$MIDX + 1],
    sex = c("", "male", "female")[x$SEX + 1], missing = ifelse(x$ID %in% data$missing, "yes", "no")
  ), families, seq_along(families))
  write.csv(do.call(rbind, rows), file.path(folder, "families.csv"), row.names = FALSE)
  markers <- getFreqDatabase(families)
  rows <- Map(function(p, name) data.frame(Marker = name, Allele = names(p), Frequency = p), markers, names(markers))
  write.csv(do.call(rbind, rows), file.path(folder, "frequencies.csv"), row.names = FALSE)
  model <- mutmod(families[[1]], 1)
  mutation <- if (is.null(model)) 'model = "none"' else sprintf(
    'model = "%s"\nmale = %g\nfemale = %g', attr(model$male, "model"), attr(model$male, "rate"), attr(model$female, "rate")
  )
  files <- c("frequencies", "families", "references", "victims")
  settings <- c("theta = 0", 'linkage = "none"', "victim_dropout = 0", "silent = 0", "prior = 0.5", "[mutation]", mutation)
  writeLines(c(sprintf('%s = "%s.csv"', files, files), settings), file.path(folder, "incident.toml"))
}

for (name in data(package = "dvir")$results[, "Item"]) {
  data <- get(name)
  write_incident(data, file.path(commandArgs(TRUE)[1], name))
  used <- system.time(capture.output(solved <- suppressMessages(dviSolve(data, verbose = FALSE))))
  sure <- solved$AM[solved$AM$Conclusion %in% c("Undisputed", "Jointly undisputed", "Match (GLR)"), ]
  cat(name, used[["user.self"]] + used[["sys.self"]], paste(sprintf("%s=%s", sure$Sample, sure$Missing), collapse = " "), sep = ",")
  cat("\n")
}
