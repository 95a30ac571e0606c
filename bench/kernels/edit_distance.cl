#define LENGTH 32

// Each work-item compares one word with the query, keeping a row of the table in private memory.
kernel void edit_distance(global uint* out, global const uchar* words, constant uchar* query,
                          int length)
{
    global const uchar* word = words + get_global_id(0) * length;
    int row[LENGTH + 1];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 1; i <= length; i++) {
        uchar letter = word[i - 1];
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= length; j++) {
            int best = min(min(row[j], row[j - 1]) + 1, diagonal + (letter != query[j - 1]));
            diagonal = row[j];
            row[j] = best;
        }
    }
    out[get_global_id(0)] = row[length];
}
