package com.example.shop.search;

final class FuzzyMatcher {
    private final char[] query;
    private final int[] costs;

    FuzzyMatcher(String query) {
        this.query = query.toCharArray();
        this.costs = new int[this.query.length + 1];
    }

    /** The hot method: quadratic, and called for every product where an index would do. */
    int editDistance(char[] text) {
        for (int column = 0; column < costs.length; column++) {
            costs[column] = column;
        }
        for (int row = 1; row <= text.length; row++) {
            int diagonal = costs[0];
            costs[0] = row;
            for (int column = 1; column < costs.length; column++) {
                int replace = diagonal + (text[row - 1] == query[column - 1] ? 0 : 1);
                diagonal = costs[column];
                costs[column] = Math.min(replace, Math.min(diagonal, costs[column - 1]) + 1);
            }
        }
        return costs[query.length];
    }
}
