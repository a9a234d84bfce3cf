package dev.flinkpipelines.examples.recipes;

/** An order for some amount, which is invalid if it is negative. */
public record Order(long id, String customer, long amount) {}
